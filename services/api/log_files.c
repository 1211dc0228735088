#include "api/log_files.h"

#include "base/fd.h"
#include "store/views.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

/* Its time of change tells the next writer how far this one came. */
#define LOCK ".lock"
/* For a commit that was under way during the last look, and for clocks that differ. */
#define OVERLAP_SEC 60
#define PAGE 5000

struct LogFiles {
    Store *store;
    Folder *folder;
    int lock_fd;
    Json *written; /* by job id, the last line in its files */
};

LogFiles *log_files_new(Store *store)
{
    return g_memdup2(&(LogFiles){store, NULL, -1, json_object()}, sizeof(LogFiles));
}

void log_files_free(LogFiles *files)
{
    g_clear_pointer(&files->folder, folder_close);
    fd_close(&files->lock_fd);
    json_free(files->written);
    g_free(files);
}

bool log_files_remove(const char *path, const char *job_id, GError **error)
{
    g_autofree char *pattern = g_strdup_printf("^%s(\\.(level|cat)\\.[a-z]+)?\\.log\\z", job_id);
    g_autoptr(Folder) folder = *path ? folder_open(path, NULL) : NULL;
    g_auto(GStrv) names = folder ? folder_list(folder, ".", NULL) : NULL;
    for (char **name = names; names && *name; name++) {
        if (g_str_has_prefix(*name, job_id) &&
            g_regex_match_simple(pattern, *name, G_REGEX_RAW, 0) &&
            unlinkat(folder_fd(folder), *name, 0) < 0 && errno != ENOENT)
            return fail_errno(error, "cannot remove %s/%s", path, *name);
    }
    return true;
}

static bool append(const LogFiles *files, const char *name, const char *text, GError **error)
{
    SCOPED_FD int fd = openat(folder_fd(files->folder), name,
                              O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    return (fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text)) ||
           fail_errno(error, "cannot write %s/%s", folder_path(files->folder), name);
}

static bool write_line(const LogFiles *files, const char *id, const Json *line, GError **error)
{
    g_autofree char *text = views_log_line(line);
    g_autofree char *whole = g_strdup_printf("%s.log", id);
    g_autofree char *by_level =
        g_strdup_printf("%s.level.%s.log", id, json_get_text(line, "level"));
    g_autofree char *by_category =
        g_strdup_printf("%s.cat.%s.log", id, json_get_text(line, "category"));
    return append(files, whole, text, error) && append(files, by_level, text, error) &&
           append(files, by_category, text, error);
}

static bool catch_up(const LogFiles *files, const Json *job, double *after, GError **error)
{
    const char *id = json_get_text(job, "job_id");
    g_autofree char *whole = g_strdup_printf("%s.log", id);
    if (*after == 0 && folder_has_file(files->folder, whole) &&
        !log_files_remove(folder_path(files->folder), id, error))
        return false;
    while (*after < json_get_number(job, "last_line")) {
        g_autoptr(Json) lines = views_log(files->store, id, (LogQuery){*after, PAGE}, error);
        if (!json_first(lines))
            return lines != NULL;
        json_each (line, lines) {
            if (!write_line(files, id, line, error))
                return false;
            *after = json_get_number(line, "id");
        }
    }
    return true;
}

static bool open_lock(LogFiles *files, const char *path, GError **error)
{
    if (!files->folder && !(files->folder = folder_create(path, error)))
        return false;
    if (files->lock_fd < 0)
        files->lock_fd = openat(folder_fd(files->folder), LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (files->lock_fd < 0)
        fail_errno(error, "cannot write in %s", path);
    return files->lock_fd >= 0;
}

bool log_files_sync(LogFiles *files, GError **error)
{
    const char *path = store_config(files->store)->job_log_dir;
    if (*path && !open_lock(files, path, error))
        return false;
    struct stat lock;
    if (!*path || flock(files->lock_fd, LOCK_EX | LOCK_NB) < 0 || fstat(files->lock_fd, &lock) < 0)
        return true;

    g_autoptr(Json) jobs =
        views_growing_logs(files->store, (double)lock.st_mtime - OVERLAP_SEC, error);
    if (!jobs)
        return false;
    g_autoptr(Json) before = g_steal_pointer(&files->written);
    files->written = json_object();
    json_each (job, jobs) {
        double after = json_get_number(before, json_get_text(job, "job_id"));
        if (!catch_up(files, job, &after, error))
            return false;
        json_set_number(files->written, json_get_text(job, "job_id"), after);
    }
    futimens(files->lock_fd, NULL);
    return true;
}

static TreeAction add_size(const char *path G_GNUC_UNUSED, const struct stat *status, void *bytes,
                           GError **error G_GNUC_UNUSED)
{
    *(double *)bytes += S_ISREG(status->st_mode) ? (double)status->st_size : 0;
    return TREE_SKIP;
}

Json *log_files_describe(const char *path)
{
    double bytes = 0;
    g_autoptr(Folder) folder = *path ? folder_open(path, NULL) : NULL;
    Json *description = json_object();
    json_set_text(description, "dir", path);
    json_set_bool(description, "exists", folder && tree_walk(folder, add_size, &bytes, NULL));
    json_set_number(description, "size_bytes", bytes);
    return description;
}
