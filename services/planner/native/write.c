#include "planner/native/native.h"

#include "planner/harness/harness.h"
#include "planner/synthesize/candidate.h"
#include "workspace/corpus.h"

#define MAX_FIELD_BYTES 32

G_STATIC_ASSERT(TARGETS_MAX <= HARNESS_MAX_CALLS);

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

bool native_write(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const Target *first = group->pdata[0];
    return first->operation ? add_candidate(synthesis, group, error)
                            : add_generated(synthesis, group, error);
}

bool native_aim(Synthesis *synthesis, const GPtrArray *groups, Outcome *outcome, GError **error)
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
