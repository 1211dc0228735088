/* The shape of a recipe. People edit the file, so each refusal names a key and what it takes. */
#include "recipe/recipe.h"

#include "base/text.h"

#include <string.h>

typedef struct Key Key;

typedef struct {
    bool (*holds)(const Json *value);
    const char *description;
} Type;

struct Key {
    const char *name;
    const Type *type;
    const Key *members; /* of an object, or of each object in a list */
    bool required;
};

static bool all_are(const Json *list, bool (*holds)(const Json *))
{
    json_each (item, list) {
        if (!holds(item))
            return false;
    }
    return json_is_array(list);
}

static bool is_words(const Json *value)
{
    return all_are(value, json_is_string);
}

static bool is_rows(const Json *value)
{
    return json_length(value) <= RECIPE_MAX_FUZZERS && all_are(value, json_is_object);
}

static bool is_language(const Json *value)
{
    return text_index(STRINGS("c", "c++", "java"), json_text(value)) >= 0;
}

static bool is_fuzzer_name(const Json *value)
{
    const char *name = json_text(value);
    return strlen(name) <= RECIPE_MAX_NAME_BYTES && !g_str_equal(name, "artifacts") &&
           g_regex_match_simple("\\A\\w[\\w.-]*\\z", name, G_REGEX_RAW, 0) && g_str_is_ascii(name);
}

/* To apt, a final "-" means to remove the package. */
bool recipe_is_package(const char *name)
{
    return g_regex_match_simple("\\A[a-z0-9][a-z0-9+.-]{0,98}[a-z0-9+]\\z", name, G_REGEX_RAW, 0);
}

static bool is_package(const Json *value)
{
    return recipe_is_package(json_text(value));
}

static bool is_packages(const Json *value)
{
    return json_length(value) <= RECIPE_MAX_PACKAGES && all_are(value, is_package);
}

static const Type object = {json_is_object, "an object"};
static const Type text = {json_is_string, "a string"};
static const Type number = {json_is_number, "a number"};
static const Type words = {is_words, "a list of strings"};
static const Type rows = {is_rows, "a list of at most " G_STRINGIFY(RECIPE_MAX_FUZZERS) " objects"};
static const Type language = {is_language, "\"c\", \"c++\" or \"java\""};
static const Type packages = {
    is_packages, "a list of package names, " G_STRINGIFY(RECIPE_MAX_PACKAGES) " at most"};
static const Type fuzzer_name = {is_fuzzer_name,
                                 "a file name of letters, digits, '_', '-' and '.', other than "
                                 "\"artifacts\""};

static const Key library_keys[] = {
    {"system", &text},
    {"subdir", &text},
    {"options", &words},
    {"drop_options", &words},
    {"flags", &words},
    {"drop_flags", &words},
    {"include", &words},
    {"exclude", &words},
    {"support", &words},
    {"include_dirs", &words},
    {"time_limit_sec", &number},
    {"dependencies", &words},
    {NULL},
};
static const Key harness_keys[] = {
    {"flags", &words},
    {"drop_flags", &words},
    {"libraries", &words},
    {"archives", &words},
    {"include_dirs", &words},
    {"cxx_prelude", &words},
    {NULL},
};
static const Key system_keys[] = {
    {"packages", &packages},
    {NULL},
};
static const Key fuzzer_keys[] = {
    {"name", &fuzzer_name, .required = true},
    {"source", &text, .required = true},
    {"dictionary", &text},
    {"method", &text},
    {NULL},
};
static const Key recipe_keys[] = {
    {"language", &language, .required = true},
    {"library", &object, library_keys},
    {"harness", &object, harness_keys},
    {"system", &object, system_keys},
    {"fuzzers", &rows, fuzzer_keys},
    {RECIPE_ROUND_TRIPS, &object, fuzzer_keys},
    {NULL},
};

static bool check_names(const Json *value, const Key *keys, const char *prefix, GError **error)
{
    json_each (member, value) {
        const Key *key = keys;
        while (key->name && !g_str_equal(key->name, json_key(member)))
            key++;
        if (key->name)
            continue;
        g_autoptr(GString) known = g_string_new(keys->name);
        for (key = keys + 1; key->name; key++)
            g_string_append_printf(known, ", %s", key->name);
        return fail(error, FAULT_INVALID, "\"%s%.100s\" is not a key; use one of %s", prefix,
                    json_key(member), known->str);
    }
    return true;
}

static bool check_object(const Json *value, const Key *keys, const char *prefix, GError **error)
{
    if (!check_names(value, keys, prefix, error))
        return false;
    for (const Key *key = keys; key->name; key++) {
        const Json *member = json_get(value, key->name);
        if (member ? !key->type->holds(member) : key->required)
            return fail(error, FAULT_INVALID, "\"%s%s\" must be %s", prefix, key->name,
                        key->type->description);
        if (!member || !key->members)
            continue;

        g_autofree char *inner = g_strconcat(prefix, key->name, ".", NULL);
        if (json_is_object(member) && !check_object(member, key->members, inner, error))
            return false;
        json_each (row, json_is_array(member) ? member : NULL) {
            if (!check_object(row, key->members, inner, error))
                return false;
        }
    }
    return true;
}

static bool check_distinct(const Json *fuzzers, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (fuzzer, fuzzers) {
        const char *name = json_get_text(fuzzer, "name");
        if (!g_hash_table_add(names, (char *)name))
            return fail(error, FAULT_INVALID, "two fuzzers are named %s; rename one", name);
    }
    return true;
}

bool recipe_check(const Json *recipe, GError **error)
{
    if (!json_is_object(recipe))
        return fail(error, FAULT_INVALID, "fuzz/" RECIPE_FILE " must hold a JSON object");
    if (check_object(recipe, recipe_keys, "", error) &&
        check_distinct(recipe_fuzzers(recipe), error))
        return true;
    g_prefix_error(error, "fuzz/" RECIPE_FILE ": ");
    return false;
}
