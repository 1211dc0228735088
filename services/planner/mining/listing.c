#include "planner/mining/listing.h"

#include "apimodel/name.h"
#include "base/fd.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_FILES 100000
#define MAX_SOURCES 600
#define MAX_SOURCE_BYTES (3 << 20) /* of them all */

typedef struct {
    Samples *samples;
    bool with_fuzzing;
    unsigned places[FOLDER_MAX_DEPTH + 2]; /* of the folder that is being walked at each depth */
} Walk;

static unsigned places_in(const char *name)
{
    return (name_has(name, WORDS_FUZZING_FOLDER) ? PLACE_FUZZING : 0) |
           (name_has(name, WORDS_SAMPLE_FOLDER) ? PLACE_TESTS : 0) |
           (name_has(name, WORDS_FOREIGN_FOLDER) ? PLACE_FOREIGN : 0);
}

static void add_file(Samples *samples, const char *path, gint64 size, unsigned places)
{
    Listed *file = g_new(Listed, 1);
    *file = (Listed){g_strdup(path), .size = size, .places = places};
    const char *slash = strrchr(file->path, '/');
    file->name = slash ? slash + 1 : file->path;
    const char *dot = strrchr(file->name, '.');
    file->extension = dot ? dot + 1 : "";
    g_ptr_array_add(samples->files, file);
}

static void free_file(void *file)
{
    g_free(((Listed *)file)->path);
    g_free(file);
}

static TreeAction visit(const char *path, const struct stat *status, void *context,
                        GError **error G_GNUC_UNUSED)
{
    Walk *walk = context;
    const char *name = path;
    size_t depth = 0;
    for (const char *slash; depth < FOLDER_MAX_DEPTH && (slash = strchr(name, '/')); depth++)
        name = slash + 1;
    unsigned places = walk->places[depth] | places_in(name);
    if (name[0] == '.' || (!walk->with_fuzzing && places & PLACE_FUZZING))
        return S_ISDIR(status->st_mode) ? TREE_SKIP : TREE_CONTINUE;
    walk->places[depth + 1] = places;
    if (S_ISREG(status->st_mode) && status->st_size > 0)
        add_file(walk->samples, path, status->st_size, places);
    return walk->samples->files->len < MAX_FILES ? TREE_CONTINUE : TREE_FINISH;
}

Samples *samples_list(const Folder *repository, bool with_fuzzing, GError **error)
{
    g_autoptr(Samples) samples = g_new(Samples, 1);
    *samples = (Samples){repository, g_ptr_array_new_with_free_func(free_file)};
    Walk walk = {samples, with_fuzzing};
    return tree_walk(repository, visit, &walk, error) ? g_steal_pointer(&samples) : NULL;
}

void samples_free(Samples *samples)
{
    g_ptr_array_unref(samples->files);
    g_free(samples);
}

void samples_keep_shared(Samples *samples, const Sharing *sharing)
{
    /* Nothing that such a job makes is shared, so it may as well have its seeds. */
    if (sharing->basis == SHARING_UNKNOWN)
        return;
    for (guint i = samples->files->len; i-- > 0;) {
        if (!sharing_has(sharing, ((const Listed *)samples->files->pdata[i])->path))
            g_ptr_array_remove_index(samples->files, i);
    }
}

bool listing_is(const Listed *file, const char *extensions)
{
    size_t wanted = strlen(file->extension);
    for (const char *at = extensions; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == wanted && g_ascii_strncasecmp(at, file->extension, length) == 0)
            return true;
        at += length;
    }
    return false;
}

GString *listing_read(const Samples *samples, const Listed *file, size_t limit)
{
    GString *bytes = g_string_new(NULL);
    g_string_set_size(bytes, MIN(limit, (size_t)file->size));
    SCOPED_FD int fd = folder_open_file(samples->repository, file->path, NULL);
    size_t filled = 0;
    while (fd >= 0 && filled < bytes->len) {
        ssize_t got = read(fd, bytes->str + filled, bytes->len - filled);
        if (got > 0)
            filled += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return g_string_truncate(bytes, filled);
}

GPtrArray *listing_spread(const GPtrArray *items, guint most)
{
    guint count = MIN(items->len, most);
    GPtrArray *taken = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(taken, items->pdata[(guint64)i * items->len / count]);
    return taken;
}

size_t listing_share(const GPtrArray *files, size_t budget)
{
    for (size_t share = budget;; share -= share / 4) {
        size_t total = 0;
        for (guint i = 0; i < files->len; i++)
            total += MIN(share, (size_t)((const Listed *)files->pdata[i])->size);
        if (total <= budget || share < 4)
            return share;
    }
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

GPtrArray *listing_new_strings(void)
{
    return g_ptr_array_new_with_free_func(free_string);
}

GPtrArray *listing_sources(const Samples *samples, const Api *api)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < api->routines->len; i++)
        g_hash_table_add(folders,
                         g_path_get_dirname(((ApiRoutine *)api->routines->pdata[i])->file));
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < samples->files->len; i++) {
        Listed *file = samples->files->pdata[i];
        g_autofree char *folder = g_path_get_dirname(file->path);
        if (!file->places && listing_is(file, LISTING_CODE_EXTENSIONS) &&
            g_hash_table_contains(folders, folder))
            g_ptr_array_add(all, file);
    }
    g_autoptr(GPtrArray) files = listing_spread(all, MAX_SOURCES);
    size_t share = listing_share(files, MAX_SOURCE_BYTES);
    GPtrArray *sources = listing_new_strings();
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(sources, listing_read(samples, files->pdata[i], share));
    return sources;
}
