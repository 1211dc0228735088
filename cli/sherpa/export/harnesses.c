#include "sherpa/export/harnesses.h"

#include "base/filename.h"
#include "constraints/constraints.h"
#include "libfuzzer/options.h"
#include "recipe/recipe.h"
#include "workspace/attempts.h"
#include "workspace/corpus.h"

#define MAX_SOURCE_BYTES (16 << 20)
/* For each fuzzer. Seeds are committed, and a repository keeps them for ever. */
#define MAX_SEEDS 200
#define MAX_SEED_BYTES (32 << 10)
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

static bool copy_sources(const Folder *job, const Selection *selection, const char *trips,
                         const Folder *into, GError **error)
{
    g_auto(GStrv) names = attempt_sources(job, "fuzz");
    for (char **name = names; *name; name++) {
        if (!g_strv_contains(left_behind, *name) && !g_str_has_suffix(*name, PLAIN_SUFFIX) &&
            !g_str_equal(*name, trips) &&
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

/* The names that the inputs which are known to crash would have in a corpus. */
static Json *crashing_inputs(const Folder *job, const Json *summary)
{
    Json *names = json_array();
    json_each (details, json_get(summary, "run_details")) {
        json_each (name, json_get(details, "crashing_seeds"))
            json_append(names, json_copy(name));
    }
    g_auto(GStrv) artifacts = folder_list(job, "fuzz/out/artifacts", NULL);
    for (char **name = artifacts; name && *name; name++) {
        const char *dash = strrchr(*name, '-');
        if (dash)
            json_append(names, json_string(dash + 1));
    }
    json_each (finding, json_get(summary, "findings")) {
        g_autoptr(GString) input =
            folder_read(job, json_get_text(finding, "input"), CORPUS_MAX_INPUT_BYTES, NULL);
        g_autofree char *name =
            input ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, input->str, (gssize)input->len)
                  : NULL;
        json_append(names, json_string(name));
    }
    return names;
}

/* Inputs are named by their hashes, so the first few are a fair sample. */
static bool copy_seeds(const Folder *job, const char *fuzzer, const Json *crashing,
                       const Folder *into, const char *new_name, GError **error)
{
    g_autofree char *path = g_build_filename("fuzz/corpus", fuzzer, NULL);
    g_autoptr(Folder) corpus = folder_enter(job, path, NULL);
    g_auto(GStrv) names = corpus ? corpus_list(corpus, NULL) : NULL;
    int count = 0;
    for (char **name = names; names && *name && count < MAX_SEEDS; name++) {
        g_autoptr(GString) input = folder_read(corpus, *name, MAX_SEED_BYTES, NULL);
        if (!input || json_has_text(crashing, *name))
            continue;
        g_autofree char *copy = g_build_filename("seeds", new_name, *name, NULL);
        if (!folder_write(into, copy, input->str, input->len, 0644, error))
            return false;
        count++;
    }
    return true;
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
    /* Only a detector can run the harness of round trips. */
    const char *trips = json_get_text(json_get(recipe, RECIPE_ROUND_TRIPS), "source");
    if (!copy_sources(job, selection, trips, into, error))
        return false;
    json_remove(recipe, RECIPE_ROUND_TRIPS);
    g_autoptr(Json) crashing = crashing_inputs(job, summary);
    const char *operations = json_get_text(json_get(summary, "candidate"), "fuzzer");
    json_each (fuzzer, recipe_fuzzers(recipe)) {
        const char *name = json_get_text(fuzzer, "name");
        const char *source = json_get_text(fuzzer, "source");
        /* To OSS-Fuzz, a file with an extension is no fuzzer. */
        g_autofree char *plain = g_strdelimit(g_strdup(name), ".", '-');
        if ((selection_has_seeds(selection) &&
             !copy_seeds(job, name, crashing, into, plain, error)) ||
            !copy_options(job, name, into, plain, error) ||
            (g_str_equal(name, operations) &&
             !(take_last_accepted(job, summary, source, into, error) &&
               bake_rules(job, source, into, error))))
            return false;
        json_set_text(fuzzer, "name", plain);
    }
    if (json_get(json_get(recipe, "harness"), "libraries"))
        recipe_add_word(recipe, "harness", "libraries", LOOK_BESIDE);
    return recipe_check(recipe, error) && folder_write_json(into, RECIPE_FILE, recipe, error) &&
           recipe_write_script(into, language_named(recipe_language(recipe)), error);
}
