#include "recipe/recipe.h"

#include <criterion/criterion.h>

static Json *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    Json *value = json_parse(quoted, -1, NULL);
    cr_assert_not_null(value, "%s", text);
    return value;
}

Test(recipe, a_new_one_and_a_minimal_one_are_valid)
{
    g_autoptr(Json) fresh = recipe_new("c", "lib");
    g_autoptr(Json) minimal = parse("{'language': 'C++', 'harness': null}");
    cr_assert(recipe_check(fresh, NULL));
    cr_assert(recipe_check(minimal, NULL));
    cr_assert_str_eq(recipe_language(minimal), "c++");
}

Test(recipe, a_refusal_names_the_key)
{
    static const char *const cases[][2] = {
        {"[]", "must hold a JSON object"},
        {"{}", "\"language\" must be \"c\", \"c++\" or \"java\""},
        {"{'language': 'c', 'library': {'flgas': []}}", "\"library.flgas\" is not a key"},
        {"{'language': 'c', 'library': {'flags': '-O2'}}", "\"library.flags\" must be a list"},
        {"{'language': 'c', 'harness': {'flags': [1]}}", "\"harness.flags\" must be a list"},
        {"{'language': 'c', 'system': {'packages': ['a; b']}}", "\"system.packages\""},
        {"{'language': 'c', 'fuzzers': [{'name': 'a'}]}", "\"fuzzers.source\""},
        {"{'language': 'c', 'fuzzers': [{'name': '../a', 'source': 'a.c'}]}", "\"fuzzers.name\""},
        {"{'language': 'c', 'fuzzers': [{'name': 'a\\n', 'source': 'a.c'}]}", "\"fuzzers.name\""},
        {"{'language': 'c', 'fuzzers': [{'name': 'artifacts', 'source': 'a.c'}]}",
         "\"fuzzers.name\""},
        {"{'language': 'c', 'fuzzers': [{'name': 'a', 'source': 'a.c'},"
         "{'name': 'a', 'source': 'b.c'}]}",
         "two fuzzers are named a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) recipe = parse(cases[i][0]);
        g_autoptr(GError) error = NULL;
        cr_assert_not(recipe_check(recipe, &error), "%s", cases[i][0]);
        cr_assert(fault_is(error, FAULT_INVALID));
        cr_assert_not_null(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}

Test(recipe, fuzzers_are_limited)
{
    g_autoptr(Json) recipe = recipe_new("c", "");
    for (int i = 0; i <= RECIPE_MAX_FUZZERS; i++) {
        cr_assert(recipe_check(recipe, NULL));
        g_autofree char *name = g_strdup_printf("f%d", i);
        recipe_add_fuzzer(recipe, name, "f.c", NULL);
    }
    cr_assert_not(recipe_check(recipe, NULL));
}

Test(recipe, a_fuzzer_of_the_same_name_keeps_its_place)
{
    g_autoptr(Json) recipe = recipe_new("c", "");
    recipe_add_fuzzer(recipe, "first", "old.c", "old.dict");
    recipe_add_fuzzer(recipe, "second", "second.c", NULL);
    recipe_add_fuzzer(recipe, "first", "new.c", NULL);

    const Json *first = json_first(recipe_fuzzers(recipe));
    cr_assert_eq(json_length(recipe_fuzzers(recipe)), 2);
    cr_assert_str_eq(json_get_text(first, "source"), "new.c");
    cr_assert_null(json_get(first, "dictionary"));
}

Test(recipe, a_word_is_added_once_even_to_a_section_that_is_absent)
{
    g_autoptr(Json) recipe = parse("{'language': 'c', 'harness': null}");
    cr_assert(recipe_add_word(recipe, "harness", "flags", "-DA"));
    cr_assert_not(recipe_add_word(recipe, "harness", "flags", "-DA"));
    cr_assert_eq(json_length(json_get(json_get(recipe, "harness"), "flags")), 1);
}
