#include "witnesses.h"

#include "files.h"

#define MAX_FOR_OPERATION 24
#define MAX_FILES_OF_FOLDER 3000

struct Witnesses {
    GHashTable *by_operation; /* an array of interned paths */
};

Witnesses *witnesses_new(void)
{
    Witnesses *witnesses = g_new(Witnesses, 1);
    witnesses->by_operation =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return witnesses;
}

void witnesses_free(Witnesses *witnesses)
{
    g_hash_table_unref(witnesses->by_operation);
    g_free(witnesses);
}

void witnesses_add(Witnesses *witnesses, const char *path)
{
    g_autoptr(GBytes) bytes = files_read(path);
    g_autoptr(Input) input = bytes ? input_read(bytes, OPERATIONS_LAYOUT) : NULL;
    char *name = (char *)g_intern_string(path);
    for (guint i = 0; input && i < input->steps->len; i++) {
        void *operation = GUINT_TO_POINTER(input_step(input, i)->head.operation);
        GPtrArray *paths = g_hash_table_lookup(witnesses->by_operation, operation);
        if (!paths) {
            paths = g_ptr_array_new();
            g_hash_table_insert(witnesses->by_operation, operation, paths);
        }
        if (paths->len < MAX_FOR_OPERATION && !g_ptr_array_find(paths, name, NULL))
            g_ptr_array_add(paths, name);
    }
}

void witnesses_add_folder(Witnesses *witnesses, const char *folder)
{
    g_auto(GStrv) paths = files_list(folder);
    for (int i = 0; paths[i] && i < MAX_FILES_OF_FOLDER; i++)
        witnesses_add(witnesses, paths[i]);
}

GPtrArray *witnesses_of(const Witnesses *witnesses, const char *operation)
{
    GPtrArray *paths =
        g_hash_table_lookup(witnesses->by_operation, GUINT_TO_POINTER(input_operation(operation)));
    return paths ? g_ptr_array_copy(paths, NULL, NULL) : g_ptr_array_new();
}
