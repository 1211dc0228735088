/* The harness's own source defines the format. */
#include "steps.h"

#include "base/text.h"
#include "constraints/constraints.h"

#include <string.h>
#include <unistd.h>

#define HEAD_BYTES 52

GBytes *steps_read(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    return g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
}

void steps_write(const char *path, GBytes *input)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    unlink(path); /* a new file needs no sync, and has no older tail */
    g_file_set_contents_full(path, size ? bytes : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644,
                             NULL);
}

GPtrArray *steps_split(GBytes *input)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    for (size_t start = 0, from = 0; from <= size; from = start + HEAD_BYTES) {
        const char *marker =
            size ? memmem(bytes + from, size - from, STEP_MARKER, strlen(STEP_MARKER)) : NULL;
        size_t end = marker ? (size_t)(marker - bytes) : size;
        g_ptr_array_add(parts, g_bytes_new_from_bytes(input, start, end - start));
        start = end;
    }
    return parts;
}

guint steps_operation(GBytes *step)
{
    guint16 number = 0;
    if (g_bytes_get_size(step) >= HEAD_BYTES)
        memcpy(&number, (const char *)g_bytes_get_data(step, NULL) + strlen(STEP_MARKER),
               sizeof number);
    return number;
}

GBytes *steps_join(const GPtrArray *parts, guint first, guint count)
{
    GByteArray *joined = g_byte_array_new();
    for (guint i = 0; i < parts->len; i++) {
        size_t size = 0;
        const guint8 *bytes = g_bytes_get_data(parts->pdata[i], &size);
        if (i < first || i >= first + count)
            g_byte_array_append(joined, bytes, (guint)size);
    }
    return g_byte_array_free_to_bytes(joined);
}

GStrv steps_list(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GDir) listing = *folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}
