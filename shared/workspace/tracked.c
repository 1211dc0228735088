#include "workspace/tracked.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <string.h>

/* Adds the paths that a Git command prints. A checkout's settings could name a monitor to run. */
static bool ask_git(const Folder *folder, const char *const *arguments, GPtrArray *paths,
                    GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "-c", "core.fsmonitor=", NULL);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    /* A hook's variables would lead Git to another index, and a partial clone to its server. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GIT_ALLOW_PROTOCOL", "", true);
    for (const char *const *name = STRINGS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"); *name;
         name++)
        environment = g_environ_unsetenv(environment, *name);

    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(folder_path(folder), argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &output, &complaint, &status, &cause) ||
        status != 0)
        return fail(error, FAULT_INVALID, "Git cannot tell which files of %s it tracks: %s",
                    folder_path(folder), cause ? cause->message : g_strstrip(complaint));
    /* No path is empty, so the output's own terminator ends the list. */
    for (const char *path = output; *path; path += strlen(path) + 1)
        g_ptr_array_add(paths, g_strdup(path));
    return true;
}

static void share_all(Sharing *sharing, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        sharing_add(sharing, paths->pdata[i]);
}

static bool is_top(const char *path)
{
    g_autofree char *pointer = g_build_filename(path, ".git", NULL);
    g_autofree char *head = g_build_filename(pointer, "HEAD", NULL);
    return g_file_test(pointer, G_FILE_TEST_IS_REGULAR) || g_file_test(head, G_FILE_TEST_EXISTS);
}

static bool is_in_checkout(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return is_top(path) || (!g_str_equal(parent, path) && is_in_checkout(parent));
}

bool tracked_list(const Folder *folder, Sharing **tracked, GError **error)
{
    *tracked = NULL;
    if (!is_in_checkout(folder_path(folder)))
        return true;
    g_autoptr(Sharing) listed = sharing_new(SHARING_RECORDED);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!ask_git(folder, STRINGS("ls-files", "-z", "--recurse-submodules"), paths, error) ||
        !ask_git(folder, STRINGS("ls-files", "-z", "--others", "--exclude-standard"),
                 listed->withheld, error))
        return false;
    share_all(listed, paths);
    if (g_hash_table_size(listed->shared) || is_top(folder_path(folder)))
        *tracked = g_steal_pointer(&listed);
    return true;
}

/* Empty if the checkout does not have the commit. */
static Sharing *files_of_commit(const Folder *checkout, const char *commit)
{
    Sharing *files = sharing_new(SHARING_RECORDED);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (g_regex_match_simple("\\A[0-9a-f]{40,64}\\z", commit, G_REGEX_RAW, 0) &&
        ask_git(checkout, STRINGS("ls-tree", "-r", "-z", "--name-only", commit), paths, NULL))
        share_all(files, paths);
    return files;
}

static Sharing *share_everything(const Sharing *unknown)
{
    Sharing *sharing = sharing_new(SHARING_RECORDED);
    share_all(sharing, unknown->withheld);
    return sharing;
}

Sharing *tracked_review(const Folder *job, const char *checkout_path, const char *commit,
                        GError **error)
{
    g_autoptr(Sharing) sharing = sharing_load(job, error);
    if (!sharing || !sharing->withheld->len)
        return g_steal_pointer(&sharing);
    bool is_unknown = sharing->basis == SHARING_UNKNOWN;
    /* A copy from a server has neither a record nor Git's folder to show that Git fetched it. */
    if (!g_path_is_absolute(checkout_path))
        return is_unknown && *checkout_path ? share_everything(sharing) : g_steal_pointer(&sharing);
    g_autoptr(Folder) source = folder_enter(job, "src", NULL);
    g_autoptr(Folder) checkout = folder_open(checkout_path, NULL);
    g_autoptr(Sharing) tracked = NULL;
    if (!source || !checkout || !tracked_list(checkout, &tracked, NULL) ||
        (!tracked && (*commit || !is_unknown)))
        return g_steal_pointer(&sharing);

    g_autoptr(Sharing) committed =
        files_of_commit(checkout, sharing->basis == SHARING_RECORDED ? "" : commit);
    for (guint i = sharing->withheld->len; i-- > 0;) {
        const char *path = sharing->withheld->pdata[i];
        bool is_added =
            tracked && sharing_has(tracked, path) && tree_same_entry(source, path, checkout, path);
        if (tracked ? !is_added && !sharing_has(committed, path) : sharing_is_hidden(path))
            continue;
        sharing_add(sharing, path);
        g_ptr_array_remove_index(sharing->withheld, i);
    }
    sharing->basis = is_unknown ? SHARING_LATE : sharing->basis;
    return g_steal_pointer(&sharing);
}
