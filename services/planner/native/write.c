#include "planner/native/native.h"

#include "calls/plain.h"
#include "planner/plain/harness.h"
#include "planner/synthesize/operations.h"
#include "planner/synthesize/recorded.h"
#include "workspace/corpus.h"

#define MAX_FIELD_BYTES 32
#define MAX_PLANS_BYTES (64 << 20)

G_STATIC_ASSERT(TARGETS_MAX <= PLAIN_MAX_PLANS);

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
static bool add_seeds(const Synthesis *synthesis, const char *fuzzer, const Plain *plain,
                      GError **error)
{
    g_autoptr(Folder) corpus = corpus_open(synthesis->step->job, fuzzer, error);
    const GPtrArray *documents = synthesis->documents;
    guint calls = plain->plans->len;
    for (guint i = 0; corpus && i < MAX(documents->len, calls); i++) {
        GBytes *document = documents->pdata[i % documents->len];
        g_autofree char *field = first_word(document);
        g_autoptr(GBytes) seed = plain_seed(plain, i % calls, document, field);
        if (!corpus_add(corpus, g_bytes_get_data(seed, NULL), g_bytes_get_size(seed), error))
            return false;
    }
    return corpus != NULL;
}

/* In the layout of the harness that the fuzzer has. */
static bool add_only_seeds(const Synthesis *synthesis, const char *fuzzer, const char *plans_path,
                           GError **error)
{
    g_autoptr(GString) plans = folder_read(synthesis->step->job, plans_path, MAX_PLANS_BYTES, NULL);
    g_autoptr(Plain) plain = plans ? plain_read(plans->str, synthesis->means->api) : NULL;
    return !plain || add_seeds(synthesis, fuzzer, plain, error);
}

static bool add_generated(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const char *fuzzer = ((const Target *)group->pdata[0])->fuzzer;
    json_append(json_ensure_array(synthesis->facts, FACT_PLAIN), json_string(fuzzer));
    g_autofree char *plans_name = g_strconcat(fuzzer, PLAIN_SUFFIX, NULL);
    g_autofree char *earlier = step_source_path(synthesis->step, plans_name);
    if (synthesis->is_addition && earlier)
        return add_only_seeds(synthesis, fuzzer, earlier, error);

    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < group->len; i++)
        g_ptr_array_add(calls, (void *)((const Target *)group->pdata[i])->call);
    const Api *api = synthesis->means->api;
    g_autofree char *plans = harness_plan(synthesis->means->repertoire, calls);
    g_autoptr(Plain) plain = plain_read(plans, api);
    g_autofree char *text = plain_print(plain, error);
    if (!text)
        return false;

    g_autofree char *source = g_strconcat(fuzzer, api_is_cpp(api) ? ".cc" : ".c", NULL);
    g_autofree char *plans_path = g_build_filename("fuzz", plans_name, NULL);
    g_autofree char *path = g_build_filename("fuzz", source, NULL);
    if (!recipe_fuzzer(synthesis->recipe, fuzzer))
        recipe_add_fuzzer(synthesis->recipe, fuzzer, source, synthesis->dictionary);
    return folder_write_text(synthesis->step->public, path, text, error) &&
           folder_write_text(synthesis->step->public, plans_path, plans, error) &&
           add_seeds(synthesis, fuzzer, plain, error);
}

static void narrow_to(const Synthesis *synthesis, const GPtrArray *group)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < group->len; i++)
        g_hash_table_add(wanted, (void *)((const Target *)group->pdata[i])->operation);
    repertoire_narrow(synthesis->means->repertoire, wanted);
}

static const char *operations_source(const Synthesis *synthesis)
{
    return api_is_cpp(synthesis->means->api) ? OPERATIONS_FUZZER ".cc" : OPERATIONS_FUZZER ".c";
}

static bool add_operations(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const Means *means = synthesis->means;
    narrow_to(synthesis, group);
    const char *source = operations_source(synthesis);
    if (!synthesis->is_addition)
        recipe_add_fuzzer(synthesis->recipe, OPERATIONS_FUZZER, source, synthesis->dictionary);
    json_set_text(synthesis->facts, FACT_OPERATIONS, OPERATIONS_FUZZER);
    g_autoptr(GPtrArray) phrases = samples_phrases(synthesis->samples, means->api);
    g_autoptr(GPtrArray) replays = recorded_programs(synthesis);
    return operations_publish(synthesis->step, means->repertoire, source,
                              (Material){synthesis->documents, phrases, replays}, synthesis->facts,
                              error);
}

bool native_write(Synthesis *synthesis, const GPtrArray *group, GError **error)
{
    const Target *first = group->pdata[0];
    return first->operation ? add_operations(synthesis, group, error)
                            : add_generated(synthesis, group, error);
}

bool native_reseed(Synthesis *synthesis, const GPtrArray *groups, Outcome *outcome, GError **error)
{
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (((const Target *)group->pdata[0])->operation)
            narrow_to(synthesis, group);
    }
    g_autoptr(GPtrArray) phrases = samples_phrases(synthesis->samples, synthesis->means->api);
    json_update(outcome->facts, step_facts(synthesis->step, NODE_SYNTHESIZE));
    return operations_reseed(synthesis->step, synthesis->means->repertoire,
                             operations_source(synthesis),
                             (Material){synthesis->documents, phrases}, outcome, error);
}
