#include "planner/synthesize/recorded.h"

#include "planner/mining/variety.h"
#include "planner/operations/replay.h"

#define DOCUMENTS "documents"
#define MAX_DOCUMENT_BYTES (64 << 10)
#define MAX_DOCUMENTS 1500
#define MAX_VARIED 100
#define MAX_VARIED_BYTES (256 << 10)
#define MAX_SLICES 600
#define READERS_FOR_SAMPLE 3

static GBytes *read_document(const Folder *folder, const char *name)
{
    GString *bytes = folder ? folder_read(folder, name, MAX_DOCUMENT_BYTES, NULL) : NULL;
    return bytes ? g_string_free_to_bytes(bytes) : NULL;
}

static int smaller_first(const void *one, const void *other)
{
    size_t a = g_bytes_get_size(*(GBytes *const *)one),
           b = g_bytes_get_size(*(GBytes *const *)other);
    return (a > b) - (a < b);
}

GPtrArray *recorded_documents(const Step *step)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(Folder) folder = step_recorded(step, NODE_OBSERVE, DOCUMENTS, NULL);
    g_auto(GStrv) names = folder ? folder_list(folder, ".", NULL) : NULL;
    for (char **name = names; names && *name && documents->len < MAX_DOCUMENTS; name++) {
        GBytes *document = read_document(folder, *name);
        if (document)
            g_ptr_array_add(documents, document);
    }
    g_ptr_array_sort(documents, smaller_first);
    return documents;
}

void recorded_add_varied(GPtrArray *documents, const GPtrArray *recorded, const Api *api)
{
    g_autoptr(Variety) variety = variety_new(api);
    for (guint i = 0; i < recorded->len; i++) {
        GString bytes = {0};
        bytes.str = (char *)g_bytes_get_data(recorded->pdata[i], &bytes.len);
        if (bytes.len)
            variety_offer(variety, &bytes, 1, NULL);
    }
    g_ptr_array_extend_and_steal(documents, variety_pick(variety, MAX_VARIED, MAX_VARIED_BYTES));
}

static void add_program(GPtrArray *programs, Input *input, GBytes *document)
{
    g_autoptr(GBytes) own = input->document;
    input->document = g_bytes_ref(document ? document : own);
    g_ptr_array_add(programs, input_write(input));
}

GPtrArray *recorded_programs(const Synthesis *synthesis)
{
    const GPtrArray *slices = recording_slices(synthesis->means->recording);
    GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(Folder) folder = step_recorded(synthesis->step, NODE_OBSERVE, DOCUMENTS, NULL);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_free);
    /* A slice that stands for many is here several times, since it had many of the documents. */
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (guint i = 0; i < MIN(slices->len, MAX_SLICES); i++) {
        const Calls *slice = slices->pdata[i];
        const Value *document = replay_document(slice);
        Input *input = replay_input(synthesis->means->repertoire, slice);
        if (!input)
            continue;
        g_ptr_array_add(inputs, input);
        g_autoptr(GBytes) whole =
            document && document->stored ? read_document(folder, document->stored) : NULL;
        add_program(programs, input, whole);
        for (guint times = document ? MAX(slice->times, 1) : 0; times; times /= 2)
            g_ptr_array_add(readers, input);
    }

    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    const GPtrArray *samples = synthesis->documents, *recorded = synthesis->recorded;
    for (guint i = 0; readers->len && i < recorded->len + READERS_FOR_SAMPLE * samples->len; i++)
        add_program(programs, readers->pdata[g_rand_int_range(random, 0, (gint32)readers->len)],
                    i < recorded->len ? recorded->pdata[i] : samples->pdata[i % samples->len]);
    return programs;
}
