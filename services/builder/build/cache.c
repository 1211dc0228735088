/*
 * An entry is <key>/files/, the sum of their sizes in <key>/size, and their checksum in <key>/seal.
 * It is written under another name and renamed, and nothing changes it then. A reader checks what
 * it has taken against the seal, so an entry that is damaged or half removed is a miss, and the
 * build that follows replaces it.
 */
#include "builder/build/cache.h"

#include "base/text.h"
#include "workspace/digest.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FILES "files"
#define SIZE "size"
#define SEAL "seal"
#define MAX_SIZE_BYTES 32
/* Even an empty file uses an inode. */
#define ENTRY_OVERHEAD_BYTES 1024
#define DRAFT_LIFETIME_SEC 3600

struct Cache {
    Folder *folder;
    gint64 limit_bytes;
};

Cache *cache_open(const Config *config)
{
    if (config->cache_mb == 0)
        return NULL;
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "sherpa", NULL);
    g_autofree char *path =
        g_build_filename(*config->cache_dir ? config->cache_dir : usual, "builds", NULL);
    g_autoptr(Folder) folder =
        g_mkdir_with_parents(path, 0700) == 0 ? folder_open(path, NULL) : NULL;
    struct stat status;
    if (!folder || fstat(folder_fd(folder), &status) < 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH))
        return NULL;
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){g_steal_pointer(&folder), (gint64)config->cache_mb << 20};
    return cache;
}

void cache_close(Cache *cache)
{
    folder_close(cache->folder);
    g_free(cache);
}

typedef struct {
    const Folder *from;
    const Folder *to;
    gint64 bytes;
    gint64 limit_bytes;
} Transfer;

static TreeAction transfer_entry(const char *path, const struct stat *status, void *context,
                                 GError **error G_GNUC_UNUSED)
{
    Transfer *transfer = context;
    bool is_file = S_ISREG(status->st_mode);
    if (!is_file && !S_ISDIR(status->st_mode) && !S_ISLNK(status->st_mode))
        return TREE_CONTINUE;
    transfer->bytes += ENTRY_OVERHEAD_BYTES + (is_file ? status->st_size : 0);
    if (transfer->bytes > transfer->limit_bytes)
        return TREE_FAIL;
    /* The walk has followed no link to get here, and nothing writes either tree meanwhile. */
    if (is_file && linkat(folder_fd(transfer->from), path, folder_fd(transfer->to), path, 0) == 0)
        return TREE_CONTINUE;
    return tree_copy_entry(transfer->from, path, transfer->to, path, NULL) ? TREE_CONTINUE
                                                                           : TREE_FAIL;
}

/* The size of what it linked or copied, or -1. */
static gint64 transfer(const Cache *cache, const Folder *from, const Folder *to)
{
    Transfer state = {from, to, .limit_bytes = cache->limit_bytes};
    return from && to && tree_walk(from, transfer_entry, &state, NULL) ? state.bytes : -1;
}

static gint64 recorded_size(const Cache *cache, const char *name)
{
    g_autofree char *path = g_build_filename(name, SIZE, NULL);
    g_autoptr(GString) text = folder_read(cache->folder, path, MAX_SIZE_BYTES, NULL);
    return text ? g_ascii_strtoll(text->str, NULL, 10) : 0;
}

static char *draft_name(void)
{
    g_autofree char *id = text_random_id();
    return g_strconcat(".", id, NULL);
}

static void discard(const Folder *folder, const char *name)
{
    g_autoptr(GError) ignored = NULL;
    if (!tree_remove(folder, name, &ignored))
        g_debug("%s", ignored->message);
}

/* The key is free at once, however long the removal takes. */
static void evict(const Cache *cache, const char *name)
{
    g_autofree char *doomed = draft_name();
    if (renameat(folder_fd(cache->folder), name, folder_fd(cache->folder), doomed) == 0)
        discard(cache->folder, doomed);
}

bool cache_restore(const Cache *cache, const char *key, const Folder *into)
{
    g_autoptr(Folder) entry = folder_enter(cache->folder, key, NULL);
    if (!entry)
        return false;
    (void)utimensat(folder_fd(cache->folder), key, NULL, AT_SYMLINK_NOFOLLOW);
    g_autoptr(Folder) files = folder_enter(entry, FILES, NULL);
    if (transfer(cache, files, into) > 0 && digest_seal_holds(into, entry, SEAL))
        return true;

    bool emptied G_GNUC_UNUSED = tree_empty(into, NULL);
    return false;
}

typedef struct {
    const char *name;
    gint64 used_at; /* in nanoseconds */
} Use;

static int latest_first(const void *one, const void *other)
{
    gint64 a = ((const Use *)one)->used_at, b = ((const Use *)other)->used_at;
    return (a < b) - (a > b);
}

/* The folder may have been the user's before it was a cache, so nothing else in it is removed. */
static bool is_entry(const Cache *cache, const char *name)
{
    g_autofree char *files = g_build_filename(name, FILES, NULL);
    return recorded_size(cache, name) > 0 && folder_has_folder(cache->folder, files);
}

static bool is_draft(const char *name)
{
    return g_regex_match_simple("^\\.[0-9a-f]{32}\\z", name, G_REGEX_RAW, 0);
}

static void trim(const Cache *cache)
{
    g_auto(GStrv) names = folder_list(cache->folder, ".", NULL);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(Use));
    for (char **name = names; names && *name; name++) {
        struct stat status;
        if (!folder_stat(cache->folder, *name, &status))
            continue;
        Use use = {*name,
                   status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec};
        if (**name != '.' && is_entry(cache, *name))
            g_array_append_val(uses, use);
        else if (is_draft(*name) && time(NULL) - status.st_ctime > DRAFT_LIFETIME_SEC)
            discard(cache->folder, *name); /* its writer died */
    }
    g_array_sort(uses, latest_first);

    gint64 bytes = 0;
    for (guint i = 0; i < uses->len; i++) {
        const char *name = g_array_index(uses, Use, i).name;
        bytes += recorded_size(cache, name);
        if (bytes > cache->limit_bytes)
            evict(cache, name);
    }
}

void cache_store(const Cache *cache, const char *key, const Folder *from)
{
    g_autofree char *name = draft_name();
    g_autoptr(Folder) draft = folder_make(cache->folder, name, NULL);
    g_autoptr(Folder) files = draft ? folder_make(draft, FILES, NULL) : NULL;
    gint64 bytes = transfer(cache, from, files);
    g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, bytes);
    if (bytes > 0 && digest_seal(files, draft, SEAL, NULL) &&
        folder_write_text(draft, SIZE, size, NULL)) {
        evict(cache, key);
        (void)renameat(folder_fd(cache->folder), name, folder_fd(cache->folder), key);
    }
    discard(cache->folder, name);
    trim(cache);
}
