#include "files.h"

#include "base/text.h"

#include <unistd.h>

GBytes *files_read(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    return g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
}

void files_write(const char *path, GBytes *input)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    unlink(path); /* a new file needs no sync, and has no older tail */
    g_file_set_contents_full(path, size ? bytes : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644,
                             NULL);
}

GStrv files_list(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GDir) listing = *folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}
