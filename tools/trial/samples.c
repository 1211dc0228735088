#include "samples.h"

#include "files.h"

#define MAX_OF_OPERATION 24
#define MAX_OF_CORPUS 3000

struct Samples {
    const char *unread;       /* a folder, or "" */
    GHashTable *by_operation; /* by its hash, an array of paths that ends with NULL */
};

Samples *samples_new(const char *corpus)
{
    Samples *samples = g_new(Samples, 1);
    *samples = (Samples){
        corpus, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return samples;
}

void samples_free(Samples *samples)
{
    g_hash_table_unref(samples->by_operation);
    g_free(samples);
}

static GPtrArray *paths_of(const Samples *samples, guint32 operation)
{
    GPtrArray *paths = g_hash_table_lookup(samples->by_operation, GUINT_TO_POINTER(operation));
    if (!paths) {
        paths = g_ptr_array_new_null_terminated(1, g_free, true);
        g_hash_table_insert(samples->by_operation, GUINT_TO_POINTER(operation), paths);
    }
    return paths;
}

void samples_add(Samples *samples, const char *path)
{
    g_autoptr(GBytes) bytes = files_read(path);
    g_autoptr(Input) input = bytes ? input_read(bytes, OPERATIONS_LAYOUT) : NULL;
    for (guint i = 0; input && i < input->steps->len; i++) {
        GPtrArray *paths = paths_of(samples, input_step(input, i)->head.operation);
        if (paths->len < MAX_OF_OPERATION &&
            !(paths->len && g_str_equal(paths->pdata[paths->len - 1], path)))
            g_ptr_array_add(paths, g_strdup(path));
    }
}

char *const *samples_of(Samples *samples, const char *operation)
{
    g_auto(GStrv) paths = files_list(samples->unread);
    samples->unread = "";
    for (int i = 0; paths[i] && i < MAX_OF_CORPUS; i++)
        samples_add(samples, paths[i]);
    return (char *const *)paths_of(samples, input_operation(operation))->pdata;
}
