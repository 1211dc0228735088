#include "workspace/folder.h"

#include "base/fd.h"
#include "base/filename.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

struct Folder {
    int fd;
    char *path;
};

static int open_beneath(const Folder *folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, folder->fd, path, &how, sizeof how);
    if (fd >= 0 || errno != ENOENT || !strchr(path, '\\'))
        return fd;
    g_autofree char *bytes = filename_bytes(path);
    return (int)syscall(SYS_openat2, folder->fd, bytes, &how, sizeof how);
}

static bool fail_on(GError **error, const char *verb, const Folder *folder, const char *path)
{
    if (errno == ELOOP || errno == EXDEV)
        return fail(error, FAULT_INVALID, "cannot %s %s/%s: it is a link or leaves the folder",
                    verb, folder->path, path);
    return fail_errno(error, "cannot %s %s/%s", verb, folder->path, path);
}

static Folder *folder_new(int fd, char *path)
{
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){fd, path};
    return folder;
}

Folder *folder_open(const char *path, GError **error)
{
    g_autofree char *absolute = realpath(path, NULL);
    int fd = absolute ? open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0) {
        fail_errno(error, "cannot open the folder %s", path);
        return NULL;
    }
    return folder_new(fd, g_steal_pointer(&absolute));
}

Folder *folder_create(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0755) < 0) {
        fail_errno(error, "cannot create the folder %s", path);
        return NULL;
    }
    return folder_open(path, error);
}

Folder *folder_enter(const Folder *folder, const char *path, GError **error)
{
    int fd = open_beneath(folder, path, O_RDONLY | O_DIRECTORY);
    if (fd < 0) {
        fail_on(error, "open", folder, path);
        return NULL;
    }
    return folder_new(fd, g_canonicalize_filename(path, folder->path));
}

Folder *folder_make(const Folder *folder, const char *path, GError **error)
{
    SCOPED_FD int existing = open_beneath(folder, path, O_PATH | O_DIRECTORY);
    if (existing >= 0 || errno != ENOENT || g_str_equal(path, "."))
        return folder_enter(folder, path, error);

    g_autofree char *parent_path = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(Folder) parent = folder_make(folder, parent_path, error);
    if (!parent)
        return NULL;
    if (mkdirat(parent->fd, name, 0755) < 0 && errno != EEXIST) {
        fail_on(error, "create", folder, path);
        return NULL;
    }
    return folder_enter(parent, name, error);
}

void folder_close(Folder *folder)
{
    if (!folder)
        return;
    fd_close(&folder->fd);
    g_free(folder->path);
    g_free(folder);
}

const char *folder_path(const Folder *folder)
{
    return folder->path;
}

int folder_fd(const Folder *folder)
{
    return folder->fd;
}

bool folder_is_in_place(const Folder *folder)
{
    struct stat own;
    struct stat named;
    return fstat(folder->fd, &own) == 0 && stat(folder->path, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool folder_stat(const Folder *folder, const char *path, struct stat *status)
{
    SCOPED_FD int fd = open_beneath(folder, path, O_PATH | O_NOFOLLOW);
    return fd >= 0 && fstat(fd, status) == 0;
}

bool folder_has_file(const Folder *folder, const char *path)
{
    struct stat status;
    return folder_stat(folder, path, &status) && S_ISREG(status.st_mode);
}

bool folder_has_folder(const Folder *folder, const char *path)
{
    struct stat status;
    return folder_stat(folder, path, &status) && S_ISDIR(status.st_mode);
}

char *folder_read_link(const Folder *folder, const char *path, GError **error)
{
    SCOPED_FD int fd = open_beneath(folder, path, O_PATH | O_NOFOLLOW);
    char target[PATH_MAX];
    ssize_t length = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof target);
    if (length >= 0)
        return g_strndup(target, (gsize)length);
    fail_errno(error, "cannot read the link %s/%s", folder->path, path);
    return NULL;
}

int folder_open_file(const Folder *folder, const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a planted FIFO would wait for a writer. */
    SCOPED_FD int fd = open_beneath(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_on(error, "read", folder, path);
        return -1;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, FAULT_INVALID, "%s/%s is not a plain file", folder->path, path);
        return -1;
    }
    return g_steal_fd(&fd);
}

static GString *read_end(const Folder *folder, const char *path, size_t limit, bool whole,
                         GError **error)
{
    SCOPED_FD int fd = folder_open_file(folder, path, error);
    if (fd < 0)
        return NULL;
    off_t end = lseek(fd, 0, SEEK_END);
    size_t size = (size_t)MAX(end, 0);
    if (whole && size > limit) {
        fail(error, FAULT_INVALID, "%s/%s is larger than the limit of %zu bytes", folder->path,
             path, limit);
        return NULL;
    }
    size_t wanted = MIN(size, limit);
    g_autoptr(GString) bytes = g_string_sized_new(wanted);
    while (bytes->len < wanted) {
        ssize_t count = pread(fd, bytes->str + bytes->len, wanted - bytes->len,
                              (off_t)(size - wanted + bytes->len));
        if (count < 0) {
            fail_on(error, "read", folder, path);
            return NULL;
        }
        if (count == 0)
            break;
        g_string_set_size(bytes, bytes->len + (size_t)count);
    }
    return g_steal_pointer(&bytes);
}

GString *folder_read(const Folder *folder, const char *path, size_t limit, GError **error)
{
    return read_end(folder, path, limit, true, error);
}

GString *folder_read_tail(const Folder *folder, const char *path, size_t limit, GError **error)
{
    return read_end(folder, path, limit, false, error);
}

Json *folder_read_json(const Folder *folder, const char *path, GError **error)
{
    g_autoptr(GString) text = folder_read(folder, path, FOLDER_MAX_JSON_BYTES, error);
    if (!text)
        return NULL;
    Json *value = json_parse_file(text->str, text->len, error);
    if (!value) {
        g_autofree char *name = g_path_get_basename(path);
        g_prefix_error(error, "%s: ", name);
    }
    return value;
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, bytes + done, size - done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* Only root can give a file away, so for others a new owner is no failure. */
static bool take_after(int fd, const struct stat *model)
{
    return (fchown(fd, model->st_uid, model->st_gid) == 0 || errno == EPERM) &&
           fchmod(fd, model->st_mode & ALLPERMS) == 0 && fsync(fd) == 0;
}

/* With `replaced`, the status of the file that is there, the write is durable. */
static bool write_by_rename(const Folder *folder, const char *path, const void *bytes, size_t size,
                            mode_t mode, const struct stat *replaced, GError **error)
{
    g_autofree char *parent_path = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(Folder) parent = folder_make(folder, parent_path, error);
    if (!parent)
        return false;

    g_autofree char *id = text_random_id();
    g_autofree char *draft = g_strconcat(".draft-", id, NULL);
    SCOPED_FD int fd = openat(parent->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && write_all(fd, bytes, size) && (!replaced || take_after(fd, replaced)) &&
        renameat(parent->fd, draft, parent->fd, name) == 0 && (!replaced || fsync(parent->fd) == 0))
        return true;
    fail_on(error, "write", folder, path);
    unlinkat(parent->fd, draft, 0);
    return false;
}

bool folder_write(const Folder *folder, const char *path, const void *bytes, size_t size,
                  mode_t mode, GError **error)
{
    return write_by_rename(folder, path, bytes, size, mode, NULL, error);
}

bool folder_replace(const Folder *folder, const char *path, const void *bytes, size_t size,
                    GError **error)
{
    SCOPED_FD int fd = folder_open_file(folder, path, error);
    struct stat status;
    return fd >= 0 && (fstat(fd, &status) == 0 || fail_on(error, "read", folder, path)) &&
           write_by_rename(folder, path, bytes, size, 0600, &status, error);
}

bool folder_write_text(const Folder *folder, const char *path, const char *text, GError **error)
{
    return folder_write(folder, path, text, strlen(text), 0644, error);
}

bool folder_write_json(const Folder *folder, const char *path, const Json *value, GError **error)
{
    g_autofree char *text = json_print_pretty(value);
    return folder_write_text(folder, path, text, error);
}

GStrv folder_list(const Folder *folder, const char *path, GError **error)
{
    SCOPED_FD int fd = open_beneath(folder, path, O_RDONLY | O_DIRECTORY);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        fail_on(error, "list", folder, path);
        return NULL;
    }
    fd = -1; /* the stream owns it now */

    GPtrArray *names = g_ptr_array_new();
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    closedir(entries);
    g_ptr_array_sort(names, text_compare);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}
