#include "preferences/preferences.h"

#include "base/text.h"
#include "constraints/constraints.h"
#include "document/document.h"
#include "recipe/recipe.h"
#include "suppression/suppression.h"

#define OTHER_SPELLING ".sherpa.yml"
#define MAX_NAMES 1000

static const Field exclude_fields[] = {{"functions", SHAPE_LIST}, {"files", SHAPE_LIST}, {0}};

static const Field build_fields[] = {
    {"subdir", SHAPE_TEXT, ""},
    {"system", SHAPE_CHOICE,
     "auto|cmake|meson|autotools|configure|make|sources|headers|maven|gradle"},
    {"options", SHAPE_LIST},
    {"drop_options", SHAPE_LIST},
    {"flags", SHAPE_LIST},
    {"drop_flags", SHAPE_LIST},
    {"include", SHAPE_LIST},
    {"include_dirs", SHAPE_LIST},
    {"libraries", SHAPE_LIST},
    {"dependencies", SHAPE_LIST},
    {0},
};

static const Field constraint_fields[] = {
    {"operation"},
    {"argument", SHAPE_TEXT, ""},
    {"rule", SHAPE_WORD},
    {"value", SHAPE_TEXT, ""},
    {"source", SHAPE_TEXT, ""},
    {"because", SHAPE_TEXT, ""},
    {0},
};

static const Field fields[] = {
    {"targets", SHAPE_LIST},
    {"exclude", SHAPE_RECORD, .members = exclude_fields},
    {"build", SHAPE_RECORD, .members = build_fields},
    {"packages", SHAPE_LIST},
    {"constraints", SHAPE_LIST, .members = constraint_fields},
    {"suppressions", SHAPE_LIST},
    {0},
};

static bool check_path(Json *path, GError **error)
{
    return !g_regex_match_simple("^/|(^|/)\\.\\.(/|$)", json_text(path), 0, 0) ||
           fail(error, FAULT_INVALID, "it must be a path from the repository's root, with no ..");
}

static bool check_package(Json *name, GError **error)
{
    return recipe_is_package(json_text(name)) ||
           fail(error, FAULT_INVALID, "it must be the name of a Debian package, as zlib1g-dev is");
}

static bool check_constraint(Json *row, GError **error)
{
    for (const char *const *key = STRINGS("argument", "value", "source"); *key; key++) {
        if (!*json_get_text(row, *key))
            json_remove(row, *key);
    }
    if (!*json_get_text(row, "because"))
        json_set_text(row, "because", STEP_PREFERENCES_FILE " says so");
    return constraints_check_row(row, error);
}

static bool check_suppression(Json *line, GError **error)
{
    g_autoptr(Json) alone = json_array();
    json_append(alone, json_copy(line));
    return suppressions_check(alone, NULL) || fail(error, FAULT_INVALID, "it " SUPPRESSIONS_FORMS);
}

typedef struct {
    const char *section; /* NULL at the top */
    const char *key;
    int most;
    bool (*check_item)(Json *item, GError **error);
    const char *recipe_section; /* NULL if the list is no part of the recipe */
    const char *recipe_key;
} List;

static const List lists[] = {
    {NULL, "targets", MAX_NAMES},
    {"exclude", "functions", MAX_NAMES},
    {"exclude", "files", MAX_NAMES, check_path, "library", "exclude"},
    {"build", "options", MAX_NAMES, NULL, "library", "options"},
    {"build", "drop_options", MAX_NAMES, NULL, "library", "drop_options"},
    {"build", "flags", MAX_NAMES, NULL, "library", "flags"},
    {"build", "drop_flags", MAX_NAMES, NULL, "library", "drop_flags"},
    {"build", "include", MAX_NAMES, check_path, "library", "include"},
    {"build", "include_dirs", MAX_NAMES, check_path, "library", "include_dirs"},
    {"build", "libraries", MAX_NAMES, NULL, "harness", "libraries"},
    {"build", "dependencies", MAX_NAMES, NULL, "library", "dependencies"},
    {NULL, "packages", RECIPE_MAX_PACKAGES, check_package, "system", "packages"},
    {NULL, "constraints", CONSTRAINTS_MAX_ROWS / 2, check_constraint}, /* trials need room too */
    {NULL, "suppressions", SUPPRESSIONS_MAX_LINES, check_suppression},
};

static Json *items_of(const List *list, const Json *preferences)
{
    return json_get(list->section ? json_get(preferences, list->section) : preferences, list->key);
}

static bool check_list(const List *list, const Document *document, GError **error)
{
    g_autofree char *key =
        list->section ? g_strjoin(".", list->section, list->key, NULL) : g_strdup(list->key);
    const Json *items = items_of(list, document->values);
    if (json_length(items) > list->most) {
        fail(error, FAULT_INVALID, "it may have at most %d items", list->most);
        return document_blame(document, key, error);
    }
    int number = 0;
    json_each (item, items) {
        g_autofree char *place = g_strdup_printf("%s.%d", key, ++number);
        if (list->check_item && !list->check_item(item, error))
            return document_blame(document, place, error);
    }
    return true;
}

static bool check(const Document *document, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!check_list(&lists[i], document, error))
            return false;
    }
    return check_path(json_get(json_get(document->values, "build"), "subdir"), error) ||
           document_blame(document, "build.subdir", error);
}

Json *preferences_parse(const char *name, const GString *text, GError **error)
{
    g_auto(Document) document = {0};
    return document_parse(name, text, fields, &document, error) && check(&document, error)
               ? g_steal_pointer(&document.values)
               : NULL;
}

bool preferences_read(const Folder *checkout, const char **name, Json **preferences, GError **error)
{
    struct stat status;
    bool has_usual = folder_stat(checkout, STEP_PREFERENCES_FILE, &status);
    bool has_other = folder_stat(checkout, OTHER_SPELLING, &status);
    if (has_usual && has_other)
        return fail(error, FAULT_INVALID,
                    "the repository has both " STEP_PREFERENCES_FILE " and " OTHER_SPELLING
                    "; keep one");
    if (!has_usual && !has_other)
        return true;

    *name = has_usual ? STEP_PREFERENCES_FILE : OTHER_SPELLING;
    g_autoptr(GString) text = folder_read(checkout, *name, DOCUMENT_MAX_BYTES, error);
    *preferences = text ? preferences_parse(*name, text, error) : NULL;
    return *preferences != NULL;
}

void preferences_shape_recipe(const Json *preferences, Json *recipe)
{
    const Json *system = json_get(json_get(preferences, "build"), "system");
    if (system)
        json_set(json_ensure_object(recipe, "library"), "system", json_copy(system));
    for (const List *list = lists; list < lists + G_N_ELEMENTS(lists); list++) {
        const Json *items = items_of(list, preferences);
        if (list->recipe_section && json_first(items))
            json_set(json_ensure_object(recipe, list->recipe_section), list->recipe_key,
                     json_copy(items));
    }
}
