#include "sherpa/export/harnesses.h"

#include "base/filename.h"
#include "constraints/constraints.h"
#include "libfuzzer/options.h"
#include "recipe/recipe.h"
#include "sherpa/export/seeds.h"
#include "workspace/attempts.h"

#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
/* So that a fuzzer finds the shared libraries that build.sh puts beside it. */
#define LOOK_BESIDE "-Wl,-rpath,$ORIGIN,--disable-new-dtags"

/* They serve Sherpa alone, or are written anew. */
static const char *const left_behind[] = {
    "PLAN.md",      "targets.json",       "api.json",       "build_full.log", "build.py",
    "sherpa_build", RECIPE_PACKAGES_FILE, CONSTRAINTS_FILE, RECIPE_FILE,      TRIPS_FILE,
    NULL,
};

static bool is_usable(const Json *summary, const char *name)
{
    const Json *operations = json_get(summary, "candidate");
    if (g_str_equal(json_get_text(operations, "fuzzer"), name) &&
        !json_get_bool(operations, "accepted"))
        return *json_get_text(operations, "last_accepted");
    json_each (path, json_get(json_get(summary, "fuzz_inventory"), "fuzzer_binaries")) {
        g_autofree char *built = g_path_get_basename(json_text(path));
        if (g_str_equal(built, name))
            return true;
    }
    return false;
}

static bool add_listed_packages(const Folder *job, Json *recipe, GError **error)
{
    const char *path = "fuzz/" RECIPE_PACKAGES_FILE;
    if (!folder_has_file(job, path))
        return true;
    g_autoptr(GString) text = folder_read(job, path, RECIPE_MAX_PACKAGES_BYTES, error);
    Json *names = json_ensure_array(json_ensure_object(recipe, "system"), "packages");
    return text && recipe_read_packages(text->str, names, error);
}

Json *harnesses_choose(const Folder *job, const Json *summary, GError **error)
{
    if (!json_first(json_get(summary, "run_details"))) {
        fail(error, FAULT_INVALID, "the job fuzzed nothing, so there is nothing to export");
        return NULL;
    }
    g_autoptr(Json) recipe = folder_read_json(job, "fuzz/" RECIPE_FILE, error);
    if (!recipe || !recipe_check(recipe, error) || !add_listed_packages(job, recipe, error))
        return NULL;
    Json *usable = json_array();
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        if (is_usable(summary, json_get_text(fuzzer, "name")))
            json_append(usable, json_copy(fuzzer));
    }
    if (json_first(json_set(recipe, "fuzzers", usable)))
        return g_steal_pointer(&recipe);
    fail(error, FAULT_INVALID, "fuzz/" RECIPE_FILE " lists none of the fuzzers that the job ran");
    return NULL;
}

bool harnesses_keep_short(const Json *summary, Json *recipe)
{
    Json *large = recipe_fuzzer(recipe, json_get_text(json_get(summary, "candidate"), "fuzzer"));
    if (!large || json_length(recipe_fuzzers(recipe)) == 1)
        return false;
    json_free(json_detach(json_get(recipe, "fuzzers"), large));
    return true;
}

/* A harness that is not exported stays behind. Any other file may be one that a harness includes.
 */
static bool is_unused_harness(const Folder *job, const Json *recipe, const char *name)
{
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        if (g_str_equal(json_get_text(fuzzer, "source"), name))
            return false;
    }
    g_autofree char *path = g_build_filename("fuzz", name, NULL);
    g_autoptr(GString) text = folder_read(job, path, MAX_SOURCE_BYTES, NULL);
    return text && g_regex_match_simple("\\.(c|cc|cpp|cxx|java)\\z", name, G_REGEX_RAW, 0) &&
           g_regex_match_simple("(LLVMF|\\bf)uzzerTestOneInput", text->str, G_REGEX_RAW, 0);
}

static bool copy_sources(const Folder *job, const Selection *selection, const Json *recipe,
                         const Folder *into, GError **error)
{
    g_auto(GStrv) names = attempt_sources(job, "fuzz");
    for (char **name = names; *name; name++) {
        if (!g_strv_contains(left_behind, *name) && !g_str_has_suffix(*name, PLAIN_SUFFIX) &&
            !is_unused_harness(job, recipe, *name) &&
            !selection_copy_harness(selection, job, *name, into, error))
            return false;
    }
    return true;
}

/* One that was being written anew when the job ended may not even compile. */
static bool take_last_accepted(const Folder *job, const Json *summary, const char *source,
                               const Folder *into, GError **error)
{
    const char *path = json_get_text(json_get(summary, "candidate"), "last_accepted");
    g_autoptr(GString) text = *path ? folder_read(job, path, MAX_SOURCE_BYTES, error) : NULL;
    return !*path || (text && folder_write_text(into, source, text->str, error));
}

/* The harness gets the latest rules as its own, since no file lies beside it where it will run. */
static bool bake_rules(const Folder *job, const char *source, const Folder *into, GError **error)
{
    if (!folder_has_file(job, "fuzz/" CONSTRAINTS_FILE))
        return true;
    g_autoptr(Json) rows = folder_read_json(job, "fuzz/" CONSTRAINTS_FILE, error);
    g_autoptr(GString) text = rows && constraints_check(rows, error)
                                  ? folder_read(into, source, MAX_SOURCE_BYTES, error)
                                  : NULL;
    g_autofree char *baked = text ? constraints_bake(text->str, rows) : NULL;
    return baked && folder_write_text(into, source, baked, error);
}

/* OSS-Fuzz puts whatever the file holds on a command line, so it gets only what Sherpa took. */
static bool copy_options(const Folder *job, const char *fuzzer, const Folder *into,
                         const char *new_name, GError **error)
{
    g_autofree char *path = g_strconcat("fuzz/", fuzzer, HARNESS_OPTIONS_SUFFIX, NULL);
    if (!folder_has_file(job, path))
        return true;
    g_autoptr(GString) text = folder_read(job, path, HARNESS_OPTIONS_MAX_BYTES, error);
    if (!text)
        return false;
    g_autoptr(Json) options = harness_options_parse(text->str, NULL, NULL);
    g_autofree char *printed = harness_options_print(options);
    g_autofree char *copy = g_strconcat(new_name, HARNESS_OPTIONS_SUFFIX, NULL);
    return folder_write_text(into, copy, printed, error);
}

bool harnesses_write(const Folder *job, const Json *summary, const Selection *selection,
                     Json *recipe, const Folder *into, GError **error)
{
    if (!copy_sources(job, selection, recipe, into, error))
        return false;
    /* Only a detector can run the harness of round trips. */
    json_remove(recipe, RECIPE_ROUND_TRIPS);
    g_autoptr(Json) names = json_object();
    const char *operations = json_get_text(json_get(summary, "candidate"), "fuzzer");
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        const char *name = json_get_text(fuzzer, "name");
        const char *source = json_get_text(fuzzer, "source");
        /* To OSS-Fuzz, a file with an extension is no fuzzer. */
        g_autofree char *plain = g_strdelimit(g_strdup(name), ".", '-');
        json_set_text(names, name, plain);
        if (!copy_options(job, name, into, plain, error) ||
            (g_str_equal(name, operations) &&
             !(take_last_accepted(job, summary, source, into, error) &&
               bake_rules(job, source, into, error))))
            return false;
        json_set_text(fuzzer, "name", plain);
    }
    return !selection_has_seeds(selection) || seeds_write(job, summary, names, into, error);
}

bool harnesses_add_build(Json *recipe, const Folder *into, GError **error)
{
    if (json_get(json_get(recipe, "harness"), "libraries"))
        recipe_add_word(recipe, "harness", "libraries", LOOK_BESIDE);
    return recipe_check(recipe, error) && folder_write_json(into, RECIPE_FILE, recipe, error) &&
           recipe_write_script(into, language_named(recipe_language(recipe)), error);
}
