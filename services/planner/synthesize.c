/* The synthesize node: writes each fuzzer's harness, dictionary and seeds, and the recipe's list.
 */
#include "planner/nodes.h"

#include "libfuzzer/flags.h"
#include "planner/advice.h"
#include "planner/language.h"
#include "planner/mining/listing.h"
#include "planner/plan.h"
#include "planner/synthesize/dictionary.h"
#include "planner/synthesize/given.h"
#include "planner/synthesize/idle.h"
#include "planner/synthesize/kept.h"
#include "planner/synthesize/recorded.h"
#include "recipe/recipe.h"
#include "workflow/renewal.h"

#define DICTIONARY_FILE "literals.dict"

/* A file on either shelf, by its path from fuzz/. */
static char *from_fuzz(const char *path, bool is_imported)
{
    return g_build_filename(is_imported ? RECIPE_IMPORTED : "../src", path, NULL);
}

static char *dictionary_for(const Synthesis *synthesis, const char *harness)
{
    const char *imported = existing_as_imported(harness);
    const char *beside = imported ? kept_dictionary(synthesis->imports, imported) : NULL;
    const char *kept = beside ? beside : kept_dictionary(synthesis->samples, harness);
    return kept ? from_fuzz(kept, beside != NULL) : g_strdup(synthesis->dictionary);
}

/* The dictionary that an .options file names, by its path from fuzz/; NULL if there is none. */
static char *named_dictionary(const Synthesis *synthesis, const Samples *own, const char *options,
                              const char *name)
{
    const Samples *shelves[] = {own, synthesis->imports, synthesis->samples};
    for (size_t i = 0; i < G_N_ELEMENTS(shelves); i++) {
        const char *path = shelves[i] ? kept_file_named(shelves[i], options, name) : NULL;
        if (path)
            return from_fuzz(path, shelves[i] == synthesis->imports);
    }
    return NULL;
}

/* Writes what is taken of the harness's options to fuzz/<fuzzer>.options. Imported ones win. */
static bool take_options(const Synthesis *synthesis, const char *fuzzer, const char *harness,
                         char **dictionary, GError **error)
{
    const Step *step = synthesis->step;
    const char *imported = existing_as_imported(harness);
    const char *source = imported ? imported : harness;
    const char *path = synthesis->imports ? kept_options(synthesis->imports, source) : NULL;
    const Samples *shelf = path ? synthesis->imports : synthesis->samples;
    if (!path && !(path = kept_options(shelf, source)))
        return true;

    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text =
        folder_read(shelf->repository, path, HARNESS_OPTIONS_MAX_BYTES, &cause);
    if (!text)
        g_ptr_array_add(ignored, g_strdup_printf("the whole file (%s)", cause->message));
    g_autofree char *name = NULL;
    g_autoptr(Json) options = harness_options_parse(text ? text->str : "", &name, ignored);
    if (name && !(*dictionary = named_dictionary(synthesis, shelf, path, name)))
        g_ptr_array_add(ignored, g_strdup_printf("[libfuzzer] dict = %.80s (no such file)", name));
    harness_options_warn(step, path, ignored);

    int memory_mb = flags_limits(options, 0, step->config->sandbox_memory_mb, 1).memory_mb;
    if (harness_options_get(options, "rss_limit_mb", 0) > memory_mb)
        step_log(step, LEVEL_WARN, CATEGORY_JOB,
                 "%s: rss_limit_mb is held to %d, half of SHERPA_SANDBOX_MEMORY_MB", path,
                 memory_mb);
    g_autofree char *copy = g_strconcat("fuzz/", fuzzer, HARNESS_OPTIONS_SUFFIX, NULL);
    g_autofree char *printed = harness_options_print(options);
    return folder_write_text(step->public, copy, printed, error);
}

static bool add_existing(Synthesis *synthesis, const Target *target, GError **error)
{
    if (synthesis->is_addition)
        return synthesis_add_seeds(synthesis, target->fuzzer, synthesis->documents, error);
    g_autofree char *file = existing_file(target->source);
    const char *imported = existing_as_imported(file);
    g_autofree char *source = from_fuzz(imported ? imported : file, imported != NULL);
    g_autofree char *dictionary = NULL;
    if (!take_options(synthesis, target->fuzzer, file, &dictionary, error))
        return false;
    if (!dictionary)
        dictionary = dictionary_for(synthesis, file);
    Json *row = recipe_add_fuzzer(synthesis->recipe, target->fuzzer, source, dictionary);
    if (existing_method(target->source))
        json_set_text(row, "method", existing_method(target->source));

    g_autoptr(GPtrArray) kept = kept_corpus(synthesis->samples, file);
    return synthesis_add_seeds(synthesis, target->fuzzer, kept, error) &&
           synthesis_add_seeds(synthesis, target->fuzzer, synthesis->documents, error);
}

static bool generates(const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        if (!((const Target *)((const GPtrArray *)groups->pdata[i])->pdata[0])->source)
            return true;
    }
    return false;
}

static bool add_fuzzers(Synthesis *synthesis, const GPtrArray *groups, GError **error)
{
    const Step *step = synthesis->step;
    g_autofree char *dictionary = dictionary_write(synthesis->samples, synthesis->means->api);
    if (dictionary && !folder_write_text(step->public, "fuzz/" DICTIONARY_FILE, dictionary, error))
        return false;
    synthesis->dictionary = dictionary ? DICTIONARY_FILE : NULL;

    json_set_number(synthesis->facts, "start_sec", synthesis->means->traits->start_sec);
    json_set_number(synthesis->facts, "format", RENEWAL_FORMAT);
    if (!synthesis->is_addition)
        recipe_clear_fuzzers(synthesis->recipe);
    /* The operations harness narrows the repertoire. */
    if (generates(groups) && !trips_add(synthesis, error))
        return false;
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const Target *first = group->pdata[0];
        if (!(first->source ? add_existing(synthesis, first, error)
                            : synthesis->means->traits->write(synthesis, group, error)))
            return false;
    }
    return recipe_publish(step, synthesis->recipe, error);
}

bool synthesize_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    g_auto(Means) means = {0};
    g_auto(Shelves) shelves = {0};
    if (!recipe || !means_load(step, &means, error) || !shelves_open(step, &shelves, error))
        return false;
    idle_report(step, &means, outcome->facts);
    g_autoptr(GPtrArray) targets = targets_load(step, &means, &shelves, error);
    if (targets && !plan_extend(step, &means, targets, error))
        return false;
    bool with_fuzzing = !g_str_equal(step->spec.harnesses, "generated");
    g_autoptr(Samples) samples =
        targets ? samples_list(shelves.repository, with_fuzzing, error) : NULL;
    g_autoptr(Samples) imports = NULL;
    if (!samples || (shelves.imported && !(imports = samples_list(shelves.imported, true, error))))
        return false;

    g_autoptr(Sharing) sharing = step_sharing(step, error);
    if (!sharing)
        return false;
    samples_keep_shared(samples, sharing);

    g_autoptr(GPtrArray) documents = samples_mine(samples, means.api);
    guint mined = documents->len;
    g_autoptr(GPtrArray) recorded = recorded_documents(step);
    recorded_add_varied(documents, recorded, means.api);
    /* Even with no sample, a seed has the right length for the choices and picks each call. */
    if (!documents->len)
        g_ptr_array_add(documents, g_bytes_new_static("0", 1));
    g_autoptr(GPtrArray) groups = targets_by_fuzzer(targets);
    Synthesis synthesis = {
        step, &means, samples,        imports,  documents,
        NULL, recipe, outcome->facts, recorded, node_side(step->node, step->input) != SIDE_NONE};
    if (json_get_bool(step->input, INPUT_RESEED) && means.traits->reseed)
        return means.traits->reseed(&synthesis, groups, outcome, error);
    return add_fuzzers(&synthesis, groups, error) &&
           advice_add_harnesses(&synthesis, targets, outcome, error) &&
           given_seed(&synthesis, error) &&
           outcome_set(outcome, OUTCOME_OK, "%u fuzzer%s, %u sample file%s", groups->len,
                       groups->len == 1 ? "" : "s", mined, mined == 1 ? "" : "s");
}
