/* A repository's .sherpa.yaml, and with it the reader of safe-fix's file. */
#include "support/fuzz.h"

#include "constraints/constraints.h"
#include "preferences/preferences.h"
#include "recipe/recipe.h"
#include "suppression/suppression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(Json) preferences = preferences_parse(STEP_PREFERENCES_FILE, text, &error);
    if (!fuzz_accepted(preferences != NULL, &error))
        return 0;

    /* No later step refuses what the first has accepted. */
    g_autoptr(Json) recipe = recipe_new("c", "");
    preferences_shape_recipe(preferences, recipe);
    g_assert_true(recipe_check(recipe, NULL));
    g_assert_true(constraints_check(json_get(preferences, "constraints"), NULL));
    g_assert_true(suppressions_check(json_get(preferences, "suppressions"), NULL));

    g_autofree char *printed = json_print(preferences);
    g_autoptr(Json) stored = json_parse(printed, -1, NULL);
    fuzz_assert_same(stored, preferences);
    return 0;
}
