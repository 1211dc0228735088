#include "usage.h"

#include "apimodel/name.h"
#include "base/text.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 20000
#define MAX_DEPTH 8
#define MAX_FILE_BYTES (1 << 20)
#define MAX_TOTAL_BYTES (4 << 20)

typedef struct {
    char *path;
    int rank;
    gint64 size;
} File;

typedef struct {
    const Library *library;
    GHashTable *units; /* their real paths */
    GArray *files;
    int entries;
} Walk;

bool usage_is_prose(const char *path)
{
    const char *slash = strrchr(path, '/');
    return g_ascii_strncasecmp(slash ? slash + 1 : path, "readme", strlen("readme")) == 0;
}

static bool is_off_limits(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return name[0] == '.' || strstr(lower, "fuzz") || strstr(lower, "corpus") ||
           name_has(name, WORDS_NOT_CLIENT_CODE);
}

static bool has_extension(const char *path, Words extensions)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') && name_ends(dot, extensions);
}

/* Lower ranks are read first. It is negative for a file that is not to be read. */
static int rank_of(const Walk *walk, const char *path)
{
    const char *relative = library_relative(walk->library, path);
    if (usage_is_prose(relative))
        return 0;
    bool is_source = has_extension(relative, WORDS_SOURCE_EXTENSION);
    if ((!is_source && !has_extension(relative, WORDS_HEADER_EXTENSION)) ||
        g_hash_table_contains(walk->units, path))
        return -1;
    if (name_has(relative, WORDS_EXAMPLES))
        return 1;
    if (name_has(relative, WORDS_TESTS))
        return is_source ? 2 : 4;
    return is_source ? 3 : -1;
}

static void walk_folder(Walk *walk, const char *folder, int depth)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL;
         listing && paths->len < MAX_ENTRIES && (name = g_dir_read_name(listing));) {
        if (!is_off_limits(name))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, text_compare);
    for (guint i = 0; i < paths->len && walk->entries++ < MAX_ENTRIES; i++) {
        GStatBuf status;
        if (g_lstat(paths->pdata[i], &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH)
            walk_folder(walk, paths->pdata[i], depth + 1);
        int rank = S_ISREG(status.st_mode) ? rank_of(walk, paths->pdata[i]) : -1;
        if (rank >= 0 && status.st_size <= MAX_FILE_BYTES)
            g_array_append_val(walk->files,
                               ((File){g_steal_pointer(&paths->pdata[i]), rank, status.st_size}));
    }
}

static int by_rank(const void *one, const void *other)
{
    return ((const File *)one)->rank - ((const File *)other)->rank;
}

GPtrArray *usage_files(const Library *library)
{
    g_autoptr(GHashTable) units = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    json_each (unit, library->units) {
        char *real = realpath(json_get_text(unit, "file"), NULL);
        if (real)
            g_hash_table_add(units, real);
    }
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(File));
    walk_folder(&(Walk){library, units, files}, library->root, 0);
    g_array_sort(files, by_rank);

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    gint64 total = 0;
    for (guint i = 0; i < files->len; i++) {
        File file = g_array_index(files, File, i);
        g_autofree char *path = file.path;
        total += file.size;
        if (total <= MAX_TOTAL_BYTES)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}
