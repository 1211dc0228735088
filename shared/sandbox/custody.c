/*
 * This walk is not tree_walk because it runs beside a command that may be hostile: entries vanish
 * or turn into links under it, and folders are made unreadable to hide their size.
 */
#include "sandbox/custody.h"

#include "base/fd.h"
#include "sandbox/backend.h"

#include <dirent.h>
#include <fcntl.h>

/* Even an empty file uses an inode, and those run out too. */
#define MIN_ENTRY_BYTES 4096

typedef struct {
    CustodyPass pass;
    bool changes_owner;
    Account owner;
    const char *root; /* for messages */
    gint64 bytes;
} Walk;

static mode_t wanted_mode(CustodyPass pass, mode_t mode)
{
    if (pass == CUSTODY_RECLAIM)
        return S_ISDIR(mode) || mode & S_IXUSR ? 0755 : 0644;
    return (mode & ALLPERMS) | (S_ISDIR(mode) ? S_IRUSR | S_IXUSR : 0);
}

static bool adjust(const Walk *walk, int parent, const char *name, const struct stat *status)
{
    mode_t mode = wanted_mode(walk->pass, status->st_mode);
    /* Some file systems have no modes. Where one matters, whatever reads the file will say so. */
    if (!S_ISLNK(status->st_mode) && mode != (status->st_mode & ALLPERMS))
        (void)fchmodat(parent, name, mode, AT_SYMLINK_NOFOLLOW);
    return !walk->changes_owner || status->st_uid == walk->owner.uid ||
           fchownat(parent, name, walk->owner.uid, walk->owner.gid, AT_SYMLINK_NOFOLLOW) == 0 ||
           errno == ENOENT;
}

static bool visit(Walk *walk, int parent, const char *name, int depth, GError **error)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    walk->bytes += MAX(status.st_blocks * S_BLKSIZE, MIN_ENTRY_BYTES);
    if (!adjust(walk, parent, name, &status))
        return fail_errno(error, "cannot change the owner of the files in %s", walk->root);
    if (!S_ISDIR(status.st_mode))
        return true;
    if (depth > FOLDER_MAX_DEPTH)
        return fail(error, FAULT_RESOURCE_EXHAUSTED,
                    "the sandbox nested folders more than %d deep and was stopped",
                    FOLDER_MAX_DEPTH);

    SCOPED_FD int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries)
        return true;
    int folder = g_steal_fd(&fd); /* the stream owns it now */
    bool going = true;
    for (const struct dirent *entry; going && (entry = readdir(entries));) {
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            going = visit(walk, folder, entry->d_name, depth + 1, error);
    }
    closedir(entries);
    return going;
}

bool custody_pass(const SandboxSpec *spec, CustodyPass pass, gint64 *bytes, GError **error)
{
    Walk walk = {
        .pass = pass,
        .changes_owner = geteuid() == 0 && pass != CUSTODY_MEASURE,
        .owner = pass == CUSTODY_LEND ? backend_account() : (Account){geteuid(), getegid()},
    };
    each_mount (mount, spec) {
        if (!mount->writable)
            continue;
        /* Without these permissions not even "." can be looked up. */
        struct stat status;
        int fd = folder_fd(mount->folder);
        if (fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
            (void)fchmod(fd, status.st_mode | S_IRWXU);
        walk.root = folder_path(mount->folder);
        if (!visit(&walk, fd, ".", 0, error))
            return false;
    }
    *bytes = walk.bytes;
    return true;
}
