#include "workspace/tree.h"

#include "base/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>

#define BLOCK_BYTES (16 << 10)

typedef struct {
    TreeVisitor *visit;
    void *context;
} Walk;

static TreeAction walk_folder(const Walk *walk, const Folder *folder, const char *prefix, int depth,
                              GError **error)
{
    if (depth > FOLDER_MAX_DEPTH) {
        fail(error, FAULT_INVALID, "%.200s... nests folders more than %d deep", folder_path(folder),
             FOLDER_MAX_DEPTH);
        return TREE_FAIL;
    }
    g_auto(GStrv) names = folder_list(folder, ".", error);
    if (!names)
        return TREE_FAIL;

    for (char **name = names; *name; name++) {
        struct stat status;
        if (fstatat(folder_fd(folder), *name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue; /* removed since it was listed */
        g_autofree char *path = g_build_filename(prefix, *name, NULL);
        TreeAction action = walk->visit(path, &status, walk->context, error);
        if (action == TREE_CONTINUE && S_ISDIR(status.st_mode)) {
            g_autoptr(Folder) inner = folder_enter(folder, *name, error);
            action = inner ? walk_folder(walk, inner, path, depth + 1, error) : TREE_FAIL;
        }
        if (action == TREE_FINISH || action == TREE_FAIL)
            return action;
    }
    return TREE_CONTINUE;
}

bool tree_walk(const Folder *root, TreeVisitor *visit, void *context, GError **error)
{
    return walk_folder(&(Walk){visit, context}, root, "", 0, error) != TREE_FAIL;
}

static bool copy_file(const Folder *from, const char *from_path, const struct stat *status,
                      const Folder *parent, const char *name, GError **error)
{
    SCOPED_FD int source = folder_open_file(from, from_path, error);
    if (source < 0)
        return false;
    SCOPED_FD int copy = openat(folder_fd(parent), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                status->st_mode & S_IXUSR ? 0755 : 0644);
    ssize_t count = copy < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(copy, source, NULL, 1 << 30);
    /* Make decides what to regenerate by these times. */
    if (count < 0 || futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) < 0)
        return fail_errno(error, "cannot write %s/%s", folder_path(parent), name);
    return true;
}

static bool copy_link(const Folder *from, const char *from_path, const Folder *parent,
                      const char *name, GError **error)
{
    g_autofree char *target = folder_read_link(from, from_path, error);
    if (!target)
        return false;
    if (symlinkat(target, folder_fd(parent), name) < 0)
        return fail_errno(error, "cannot copy the link %s/%s", folder_path(from), from_path);
    return true;
}

bool tree_copy_entry(const Folder *from, const char *from_path, const Folder *to,
                     const char *to_path, GError **error)
{
    struct stat status;
    if (!folder_stat(from, from_path, &status))
        return fail_errno(error, "cannot copy %s/%s", folder_path(from), from_path);

    g_autofree char *parent_path = g_path_get_dirname(to_path);
    g_autoptr(Folder) made =
        folder_make(to, S_ISDIR(status.st_mode) ? to_path : parent_path, error);
    if (!made || S_ISDIR(status.st_mode))
        return made != NULL;

    g_autofree char *name = g_path_get_basename(to_path);
    unlinkat(folder_fd(made), name, 0);
    if (S_ISLNK(status.st_mode))
        return copy_link(from, from_path, made, name, error);
    return !S_ISREG(status.st_mode) || copy_file(from, from_path, &status, made, name, error);
}

typedef struct {
    const Folder *from;
    const Folder *to;
} Copy;

static TreeAction copy_visited(const char *path, const struct stat *status G_GNUC_UNUSED,
                               void *context, GError **error)
{
    const Copy *copy = context;
    return tree_copy_entry(copy->from, path, copy->to, path, error) ? TREE_CONTINUE : TREE_FAIL;
}

bool tree_copy(const Folder *from, const char *from_path, const Folder *to, const char *to_path,
               GError **error)
{
    if (!folder_has_folder(from, from_path))
        return tree_copy_entry(from, from_path, to, to_path, error);
    g_autoptr(Folder) source = folder_enter(from, from_path, error);
    g_autoptr(Folder) target = source ? folder_make(to, to_path, error) : NULL;
    return target && tree_walk(source, copy_visited, &(Copy){source, target}, error);
}

static bool same_bytes(int one, int other)
{
    char block[BLOCK_BYTES], other_block[BLOCK_BYTES];
    ssize_t count;
    do {
        count = read(one, block, sizeof block);
        if (count < 0 || read(other, other_block, sizeof other_block) != count ||
            memcmp(block, other_block, (size_t)count) != 0)
            return false;
    } while (count > 0);
    return true;
}

bool tree_same_entry(const Folder *one, const char *path, const Folder *other,
                     const char *other_path)
{
    struct stat status, other_status;
    if (!folder_stat(one, path, &status) || !folder_stat(other, other_path, &other_status) ||
        (status.st_mode ^ other_status.st_mode) & S_IFMT)
        return false;
    if (S_ISLNK(status.st_mode)) {
        g_autofree char *target = folder_read_link(one, path, NULL);
        g_autofree char *other_target = folder_read_link(other, other_path, NULL);
        return target && g_strcmp0(target, other_target) == 0;
    }
    if (S_ISDIR(status.st_mode) || status.st_size != other_status.st_size)
        return S_ISDIR(status.st_mode);
    SCOPED_FD int fd = folder_open_file(one, path, NULL);
    SCOPED_FD int other_fd = folder_open_file(other, other_path, NULL);
    return fd >= 0 && other_fd >= 0 && same_bytes(fd, other_fd);
}

static bool merge_entry(const Folder *from, const Folder *to, const char *name, GError **error)
{
    bool is_folder = folder_has_folder(from, name);
    if (is_folder && folder_has_folder(to, name)) {
        g_autoptr(Folder) source = folder_enter(from, name, error);
        g_autoptr(Folder) target = source ? folder_enter(to, name, error) : NULL;
        return target && tree_merge(source, target, error);
    }
    if (is_folder != folder_has_folder(to, name) && !tree_remove(to, name, error))
        return false;
    if (renameat(folder_fd(from), name, folder_fd(to), name) < 0)
        return fail_errno(error, "cannot write %s/%s", folder_path(to), name);
    return true;
}

bool tree_merge(const Folder *from, const Folder *to, GError **error)
{
    g_auto(GStrv) names = folder_list(from, ".", error);
    for (char **name = names; names && *name; name++) {
        if (!merge_entry(from, to, *name, error))
            return false;
    }
    return names != NULL;
}

static bool remove_entry(const Folder *parent, const char *name, GError **error)
{
    bool is_folder = folder_has_folder(parent, name);
    if (is_folder) {
        /* Builds leave read-only folders behind. If this fails, so does what follows. */
        (void)fchmodat(folder_fd(parent), name, 0700, AT_SYMLINK_NOFOLLOW);
        g_autoptr(Folder) folder = folder_enter(parent, name, error);
        if (!folder || !tree_empty(folder, error))
            return false;
    }
    if (unlinkat(folder_fd(parent), name, is_folder ? AT_REMOVEDIR : 0) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot remove %s/%s", folder_path(parent), name);
    return true;
}

bool tree_empty(const Folder *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, ".", error);
    for (char **name = names; names && *name; name++) {
        if (!remove_entry(folder, *name, error))
            return false;
    }
    return names != NULL;
}

bool tree_remove(const Folder *folder, const char *path, GError **error)
{
    struct stat status;
    if (!folder_stat(folder, path, &status))
        return true;
    g_autofree char *parent_path = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(Folder) parent = folder_enter(folder, parent_path, error);
    return parent && remove_entry(parent, name, error);
}
