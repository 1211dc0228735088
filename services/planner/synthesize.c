/* The synthesize node: writes each fuzzer's harness, dictionary and seeds, and lists it to be
 * built. */
#include "planner/nodes.h"

#include "planner/advice.h"
#include "planner/harness/harness.h"
#include "planner/plan/targets.h"
#include "planner/synthesize/candidate.h"
#include "planner/synthesize/dictionary.h"
#include "planner/synthesize/given.h"
#include "planner/synthesize/samples.h"
#include "recipe/recipe.h"
#include "workspace/corpus.h"

#define DICTIONARY_FILE "literals.dict"
#define MAX_FIELD_BYTES 32

G_STATIC_ASSERT(TARGETS_MAX <= HARNESS_MAX_CALLS);

typedef struct {
    const Step *step;
    const Means *means;
    const Samples *samples;
    const Samples *imports;     /* NULL if the job has no imported harness */
    const GPtrArray *documents; /* GBytes; never empty */
    const char *dictionary;     /* relative to fuzz/, or NULL */
    Json *recipe;
    Json *facts;
} Synthesis;

/* A word of the document makes a key that a look-up may find in it. */
static char *first_word(GBytes *document)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(document, &size);
    size_t start = 0;
    while (start < size && !g_ascii_isalpha(bytes[start]))
        start++;
    size_t end = start;
    while (end < size && end - start < MAX_FIELD_BYTES && g_ascii_isalnum(bytes[end]))
        end++;
    return end > start ? g_strndup(bytes + start, end - start) : g_strdup("a");
}

/* Deals the documents out to the calls, so that each of either is in some seed. */
static bool add_seeds(const Synthesis *synthesis, const char *fuzzer, const Harness *harness,
                      GError **error)
{
    g_autoptr(Folder) corpus = corpus_open(synthesis->step->job, fuzzer, error);
    const GPtrArray *documents = synthesis->documents;
    guint calls = harness->fields->len;
    for (guint i = 0; corpus && i < MAX(documents->len, calls); i++) {
        GBytes *document = documents->pdata[i % documents->len];
        g_autofree char *field = first_word(document);
        g_autoptr(GByteArray) seed = harness_seed(harness, i % calls, document, field);
        if (!corpus_add(corpus, seed->data, seed->len, error))
            return false;
    }
    return corpus != NULL;
}

static bool add_generated(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const char *fuzzer = ((const Target *)group->pdata[0])->fuzzer;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < group->len; i++)
        g_ptr_array_add(calls, (void *)((const Target *)group->pdata[i])->call);
    g_autoptr(Harness) harness = harness_write(synthesis->means->caller, calls, error);
    if (!harness)
        return false;

    g_autofree char *source = g_strconcat(fuzzer, harness->extension, NULL);
    g_autofree char *path = g_build_filename("fuzz", source, NULL);
    recipe_add_fuzzer(synthesis->recipe, fuzzer, source, synthesis->dictionary);
    json_append(json_ensure_array(synthesis->facts, "scouts"), json_string(fuzzer));
    return folder_write_text(synthesis->step->public, path, harness->text, error) &&
           add_seeds(synthesis, fuzzer, harness, error);
}

static void narrow_to(const Synthesis *synthesis, const GPtrArray *group)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < group->len; i++)
        g_hash_table_add(wanted, (void *)((const Target *)group->pdata[i])->operation);
    repertoire_narrow(synthesis->means->repertoire, wanted);
}

static bool add_candidate(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const Means *means = synthesis->means;
    narrow_to(synthesis, group);
    const char *source = api_is_cpp(means->api) ? OPERATIONS_FUZZER ".cc" : OPERATIONS_FUZZER ".c";
    recipe_add_fuzzer(synthesis->recipe, OPERATIONS_FUZZER, source, synthesis->dictionary);
    json_set_text(synthesis->facts, "candidate", OPERATIONS_FUZZER);
    g_autoptr(GPtrArray) phrases = samples_phrases(synthesis->samples, means->api);
    return candidate_write(synthesis->step, means->repertoire, source,
                           (Material){synthesis->documents, phrases}, error);
}

static bool add_documents(const Folder *corpus, const GPtrArray *documents, GError **error)
{
    for (guint i = 0; i < documents->len; i++) {
        size_t size = 0;
        const void *bytes = g_bytes_get_data(documents->pdata[i], &size);
        if (!corpus_add(corpus, bytes, size, error))
            return false;
    }
    return true;
}

/* A file on either shelf, by its path from fuzz/. */
static char *from_fuzz(const char *path, bool is_imported)
{
    return g_build_filename(is_imported ? RECIPE_IMPORTED : "../src", path, NULL);
}

static char *dictionary_for(const Synthesis *synthesis, const char *harness)
{
    const char *imported = existing_as_imported(harness);
    const char *beside = imported ? samples_dictionary_of(synthesis->imports, imported) : NULL;
    const char *kept = beside ? beside : samples_dictionary_of(synthesis->samples, harness);
    return kept ? from_fuzz(kept, beside != NULL) : g_strdup(synthesis->dictionary);
}

static bool add_existing(Synthesis *synthesis, const Target *target, GError **error)
{
    const char *imported = existing_as_imported(target->source);
    g_autofree char *source = from_fuzz(imported ? imported : target->source, imported != NULL);
    g_autofree char *dictionary = dictionary_for(synthesis, target->source);
    recipe_add_fuzzer(synthesis->recipe, target->fuzzer, source, dictionary);

    g_autoptr(GPtrArray) kept = samples_corpus_of(synthesis->samples, target->source);
    g_autoptr(Folder) corpus = corpus_open(synthesis->step->job, target->fuzzer, error);
    return corpus && add_documents(corpus, kept, error) &&
           add_documents(corpus, synthesis->documents, error);
}

static bool add_fuzzers(Synthesis *synthesis, const GPtrArray *groups, GError **error)
{
    const Step *step = synthesis->step;
    g_autofree char *dictionary = dictionary_write(synthesis->samples, synthesis->means->api);
    if (dictionary && !folder_write_text(step->public, "fuzz/" DICTIONARY_FILE, dictionary, error))
        return false;
    synthesis->dictionary = dictionary ? DICTIONARY_FILE : NULL;

    recipe_clear_fuzzers(synthesis->recipe);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const Target *first = group->pdata[0];
        if (!(first->source      ? add_existing(synthesis, first, error)
              : first->operation ? add_candidate(synthesis, group, error)
                                 : add_generated(synthesis, group, error)))
            return false;
    }
    return recipe_publish(step, synthesis->recipe, error);
}

/* On a plateau the harnesses stand, and only the candidate gets new programs. */
static bool aim(Synthesis *synthesis, const GPtrArray *groups, Outcome *outcome, GError **error)
{
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (((const Target *)group->pdata[0])->operation)
            narrow_to(synthesis, group);
    }
    g_autoptr(GPtrArray) phrases = samples_phrases(synthesis->samples, synthesis->means->api);
    json_update(outcome->facts, step_facts(synthesis->step, NODE_SYNTHESIZE));
    return candidate_aim(synthesis->step, synthesis->means->repertoire,
                         (Material){synthesis->documents, phrases}, outcome, error);
}

bool synthesize_node(const Step *step, Outcome *outcome, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    g_auto(Means) means = {0};
    g_auto(Shelves) shelves = {0};
    if (!recipe || !means_load(step, &means, error) || !shelves_open(step, &shelves, error))
        return false;
    g_autoptr(GPtrArray) targets = targets_load(step, &means, &shelves, error);
    bool with_fuzzing = !g_str_equal(step->spec.harnesses, "generated");
    g_autoptr(Samples) samples =
        targets ? samples_list(shelves.repository, with_fuzzing, error) : NULL;
    g_autoptr(Samples) imports = NULL;
    if (!samples || (shelves.imported && !(imports = samples_list(shelves.imported, true, error))))
        return false;

    g_autoptr(GPtrArray) documents = samples_mine(samples, means.api);
    guint mined = documents->len;
    /* Even with no sample, a seed has the right length for the choices and picks each call. */
    if (!mined)
        g_ptr_array_add(documents, g_bytes_new_static("0", 1));
    g_autoptr(GPtrArray) groups = targets_by_fuzzer(targets);
    Synthesis synthesis = {step, &means, samples, imports, documents, NULL, recipe, outcome->facts};
    if (json_get_bool(step->input, "aim"))
        return aim(&synthesis, groups, outcome, error);
    return add_fuzzers(&synthesis, groups, error) &&
           advice_add_harnesses(step, means.api, targets, recipe, outcome, error) &&
           given_seed(step, recipe, error) &&
           outcome_set(outcome, OUTCOME_OK, "%u fuzzer%s, %u sample file%s", groups->len,
                       groups->len == 1 ? "" : "s", mined, mined == 1 ? "" : "s");
}
