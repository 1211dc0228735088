#include "recipe/recipe.h"

#include "base/text.h"

#include <string.h>

static const char packages_preface[] =
    "# System packages that the build needs beyond a compiler, one name a line.\n";

/* These lists are written although they are empty, to show a reader what can be set. */
static const struct {
    const char *const *library;
    const char *const *harness;
    const char *const *system;
} lists[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] = {STRINGS("options", "flags", "drop_flags", "include_dirs", "include",
                                 "exclude", "support"),
                         STRINGS("flags", "drop_flags", "include_dirs", "libraries", "archives"),
                         STRINGS("packages")},
    [LANGUAGE_JAVA] = {STRINGS("dependencies", "flags", "include", "exclude"), STRINGS("flags")},
};

static void add_lists(Json *recipe, const char *section, const char *const *names)
{
    for (; names && *names; names++)
        json_ensure_array(json_ensure_object(recipe, section), *names);
}

Json *recipe_new(const char *language, const char *subdir)
{
    Json *recipe = json_object();
    json_set_text(recipe, "language", language);
    Json *library = json_ensure_object(recipe, "library");
    json_set_text(library, "system", "auto");
    json_set_text(library, "subdir", subdir);
    add_lists(recipe, "library", lists[language_named(language)].library);
    add_lists(recipe, "harness", lists[language_named(language)].harness);
    add_lists(recipe, "system", lists[language_named(language)].system);
    json_ensure_array(recipe, "fuzzers");
    return recipe;
}

Json *recipe_load(const Step *step, GError **error)
{
    g_autoptr(Json) recipe = step_source_json(step, RECIPE_FILE, error);
    return recipe && recipe_check(recipe, error) ? g_steal_pointer(&recipe) : NULL;
}

bool recipe_publish(const Step *step, const Json *recipe, GError **error)
{
    g_autoptr(GString) packages = g_string_new(packages_preface);
    json_each (package, recipe_packages(recipe))
        g_string_append_printf(packages, "%s\n", json_text(package));
    return folder_write_json(step->public, "fuzz/" RECIPE_FILE, recipe, error) &&
           folder_write_text(step->public, "fuzz/" RECIPE_PACKAGES_FILE, packages->str, error);
}

const char *recipe_language(const Json *recipe)
{
    static const char *const names[] = {"c", "c++", "java", NULL};
    return names[MAX(text_index(names, json_get_text(recipe, "language")), 0)];
}

Json *recipe_of_library(const Json *recipe)
{
    Json *part = json_copy(recipe);
    json_remove(part, "harness");
    json_remove(part, "fuzzers");
    json_remove(part, RECIPE_ROUND_TRIPS);
    return part;
}

const Json *recipe_packages(const Json *recipe)
{
    return json_get(json_get(recipe, "system"), "packages");
}

bool recipe_read_packages(const char *text, Json *names, GError **error)
{
    g_auto(GStrv) lines = text_lines(text);
    for (int i = 0; lines[i]; i++) {
        lines[i][strcspn(lines[i], "#")] = '\0';
        const char *name = g_strstrip(lines[i]);
        if (!*name || json_has_text(names, name))
            continue;
        if (!recipe_is_package(name))
            return fail(error, FAULT_INVALID,
                        "line %d of fuzz/" RECIPE_PACKAGES_FILE " is not a package's name; give "
                        "one a line, in lower case, such as zlib1g-dev",
                        i + 1);
        if (json_length(names) == RECIPE_MAX_PACKAGES)
            return fail(error, FAULT_INVALID,
                        "fuzz/" RECIPE_PACKAGES_FILE " may name at most %d packages",
                        RECIPE_MAX_PACKAGES);
        json_append(names, json_string(name));
    }
    return true;
}

const Json *recipe_fuzzers(const Json *recipe)
{
    return json_get(recipe, "fuzzers");
}

Json *recipe_fuzzer(const Json *recipe, const char *name)
{
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        if (g_str_equal(json_get_text(fuzzer, "name"), name))
            return fuzzer;
    }
    Json *trips = json_get(recipe, RECIPE_ROUND_TRIPS);
    return trips && g_str_equal(json_get_text(trips, "name"), name) ? trips : NULL;
}

static Json *fill_fuzzer(Json *fuzzer, const char *name, const char *source, const char *dictionary)
{
    json_set_text(fuzzer, "name", name);
    json_set_text(fuzzer, "source", source);
    json_set_text(fuzzer, "dictionary", dictionary);
    return fuzzer;
}

Json *recipe_add_fuzzer(Json *recipe, const char *name, const char *source, const char *dictionary)
{
    Json *fuzzer = recipe_fuzzer(recipe, name);
    if (!fuzzer)
        fuzzer = json_append(json_ensure_array(recipe, "fuzzers"), json_object());
    return fill_fuzzer(fuzzer, name, source, dictionary);
}

void recipe_set_round_trips(Json *recipe, const char *name, const char *source,
                            const char *dictionary)
{
    fill_fuzzer(json_set(recipe, RECIPE_ROUND_TRIPS, json_object()), name, source, dictionary);
}

void recipe_clear_fuzzers(Json *recipe)
{
    json_set(recipe, "fuzzers", json_array());
    json_remove(recipe, RECIPE_ROUND_TRIPS);
}

bool recipe_add_word(Json *recipe, const char *section, const char *list, const char *word)
{
    Json *words = json_ensure_array(json_ensure_object(recipe, section), list);
    if (json_has_text(words, word))
        return false;
    json_append(words, json_string(word));
    return true;
}
