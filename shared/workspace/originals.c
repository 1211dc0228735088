#include "workspace/originals.h"

#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct Originals {
    const Folder *job;
    GPtrArray *folders; /* each attempt's public/, the latest first */
};

Originals *originals_open(const Folder *job)
{
    Originals *originals = g_new(Originals, 1);
    *originals = (Originals){job, g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) attempts = attempt_list(job);
    for (guint i = attempts->len; i-- > 0;)
        g_ptr_array_add(originals->folders, g_build_filename(attempts->pdata[i], "public", NULL));
    /* Last, so that an original is found even while a sweep moves it. */
    g_ptr_array_add(originals->folders, g_strdup(ATTEMPTS_KEPT "/public"));
    return originals;
}

void originals_close(Originals *originals)
{
    g_ptr_array_unref(originals->folders);
    g_free(originals);
}

static bool exists(const Folder *folder, const char *path)
{
    return folder_stat(folder, path, &(struct stat){0});
}

bool originals_include(const Originals *originals, const char *path)
{
    for (guint i = 0; i < originals->folders->len; i++) {
        g_autofree char *original = g_build_filename(originals->folders->pdata[i], path, NULL);
        if (exists(originals->job, original))
            return true;
    }
    return false;
}

/* Of a folder this says nothing about what it holds. */
static bool is_ours(const Originals *originals, const char *path)
{
    for (guint i = 0; i < originals->folders->len; i++) {
        g_autofree char *original = g_build_filename(originals->folders->pdata[i], path, NULL);
        if (tree_same_entry(originals->job, original, originals->job, path))
            return true;
    }
    return false;
}

char *originals_find_foreign(const Originals *originals, const char *path)
{
    if (!is_ours(originals, path))
        return exists(originals->job, path) ? g_strdup(path) : NULL;
    if (!folder_has_folder(originals->job, path))
        return NULL;
    g_auto(GStrv) names = folder_list(originals->job, path, NULL);
    char *foreign = names ? NULL : g_strdup(path);
    for (char **name = names; !foreign && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        foreign = originals_find_foreign(originals, inner);
    }
    return foreign;
}

bool originals_remove(const Originals *originals, const char *path, GError **error)
{
    const Folder *job = originals->job;
    if (!exists(job, path) || !is_ours(originals, path))
        return true;
    if (!folder_has_folder(job, path))
        return tree_remove(job, path, error);
    g_auto(GStrv) names = folder_list(job, path, error);
    for (char **name = names; names && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        if (!originals_remove(originals, inner, error))
            return false;
    }
    return names && (unlinkat(folder_fd(job), path, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY ||
                     fail_errno(error, "cannot remove %s/%s", folder_path(job), path));
}

typedef struct {
    const Originals *originals;
    const Folder *incoming;
    char *place; /* chosen when the first entry needs it */
    GPtrArray *moved;
} Way;

static char *choose_place(const Folder *job)
{
    for (int number = 1;; number++) {
        g_autofree char *place = g_strdup_printf(ORIGINALS_SET_ASIDE "/%d", number);
        if (!exists(job, place))
            return g_steal_pointer(&place);
    }
}

static bool set_aside(Way *way, const char *path, GError **error)
{
    const Folder *job = way->originals->job;
    way->place = way->place ? way->place : choose_place(job);
    g_autofree char *parent_path = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *new_path = g_build_filename(way->place, path, NULL);
    g_autofree char *new_parent_path = g_path_get_dirname(new_path);
    g_autoptr(Folder) from = folder_enter(job, parent_path, error);
    g_autoptr(Folder) to = from ? folder_make(job, new_parent_path, error) : NULL;
    if (!to)
        return false;
    if (renameat(folder_fd(from), name, folder_fd(to), name) < 0)
        return fail_errno(error, "cannot move %s/%s to %s", folder_path(job), path, new_path);
    g_ptr_array_add(way->moved, g_steal_pointer(&new_path));
    return true;
}

/* Then nothing of the user's is lost but a layout. */
static bool says_the_same(const Way *way, const char *path)
{
    const Folder *job = way->originals->job;
    if (!g_str_has_suffix(path, ".json"))
        return tree_same_entry(way->incoming, path, job, path);
    g_autoptr(Json) own = folder_read_json(job, path, NULL);
    g_autoptr(Json) incoming = folder_read_json(way->incoming, path, NULL);
    return json_equal(own, incoming);
}

static TreeAction make_way_for(const char *path, const struct stat *status, void *context,
                               GError **error)
{
    Way *way = context;
    const Folder *job = way->originals->job;
    if (!exists(job, path))
        return TREE_SKIP;
    if (S_ISDIR(status->st_mode) && folder_has_folder(job, path))
        return TREE_CONTINUE;
    g_autofree char *foreign = originals_find_foreign(way->originals, path);
    return !foreign || says_the_same(way, path) || set_aside(way, path, error) ? TREE_SKIP
                                                                               : TREE_FAIL;
}

bool originals_make_way(const Originals *originals, const Folder *incoming, GPtrArray *moved,
                        GError **error)
{
    Way way = {originals, incoming, NULL, moved};
    bool made = tree_walk(incoming, make_way_for, &way, error);
    g_free(way.place);
    return made;
}
