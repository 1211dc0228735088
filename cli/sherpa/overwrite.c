#include "sherpa/overwrite.h"

#include "base/fd.h"
#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/originals.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#define JOB_LOG "job.log"
#define CORPUS "fuzz/corpus"
#define BUILD_SCRIPT "fuzz/build.py"

static const char *const results[] = {
    "src",
    "fuzz",
    "findings",
    "coverage",
    "challenge_bundle",
    "false_positive",
    "unreproducible",
    "repro.c",
    "repro.cc",
    "Repro.java",
    "reproduce.py",
    "run_summary.md",
    "run_summary.json",
    "report.html",
    "crash_info.md",
    "findings.sarif",
    "crash_analysis.md",
    "fix.patch",
    "fix_summary.md",
    NULL,
};

static const char *first_present(const Folder *folder, const char *const *names)
{
    while (*names && !folder_stat(folder, *names, &(struct stat){0}))
        names++;
    return *names;
}

static bool refuse(const Folder *folder, const char *name, const char *flag, GError **error)
{
    return fail(error, FAULT_INVALID,
                "%s already has \"%s\", which Sherpa would overwrite. Choose a new or empty folder "
                "as %s.",
                folder_path(folder), name, flag);
}

static bool is_in_use(const Folder *folder)
{
    SCOPED_FD int lock = folder_open_file(folder, ATTEMPTS_ROOT "/lock", NULL);
    return lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0;
}

static bool is_any_within(const char *const *paths, const Folder *folder, const char *name)
{
    g_autofree char *prefix = g_build_filename(folder_path(folder), name, "/", NULL);
    for (; *paths; paths++) {
        g_autofree char *real = realpath(*paths, NULL);
        g_autofree char *path = real ? g_build_filename(real, "/", NULL) : NULL;
        if (path && g_str_has_prefix(path, prefix))
            return true;
    }
    return false;
}

/* The corpus has no originals, since steps add to it directly. Nothing in it is ever replaced. */
static char *find_foreign(const Originals *originals, const Folder *folder, const char *name)
{
    if (!g_str_equal(name, "fuzz") || !folder_has_folder(folder, CORPUS))
        return originals_find_foreign(originals, name);
    g_auto(GStrv) names = folder_list(folder, name, NULL);
    char *foreign = NULL;
    for (char **inner = names; names && !foreign && *inner; inner++) {
        g_autofree char *path = g_build_filename(name, *inner, NULL);
        foreign = g_str_equal(path, CORPUS) ? NULL : originals_find_foreign(originals, path);
    }
    return foreign;
}

/* It has no original either, so it is kept, under the first free name of job.log.1, .2 and so on.
 */
static bool rotate_log(const Folder *folder, GError **error)
{
    for (int number = 1;; number++) {
        g_autofree char *name = g_strdup_printf(JOB_LOG ".%d", number);
        if (!first_present(folder, STRINGS(name)))
            return renameat(folder_fd(folder), JOB_LOG, folder_fd(folder), name) == 0 ||
                   errno == ENOENT ||
                   fail_errno(error, "cannot rename %s/" JOB_LOG, folder_path(folder));
    }
}

static bool remove_earlier_job(const Folder *folder, const char *const *inputs, GError **error)
{
    g_autoptr(Originals) originals = originals_open(folder);
    if (folder_has_file(folder, BUILD_SCRIPT) || originals_include(originals, BUILD_SCRIPT) ||
        is_in_use(folder))
        return fail(error, FAULT_INVALID,
                    "%s already holds a job. Choose another --out for a new one, or go on with an "
                    "unfinished one by `sherpa resume`.",
                    folder_path(folder));
    if (is_any_within(inputs, folder, ATTEMPTS_ROOT))
        return refuse(folder, ATTEMPTS_ROOT, "--out", error);
    for (const char *const *name = results; *name; name++) {
        g_autofree char *foreign = find_foreign(originals, folder, *name);
        if (foreign || is_any_within(inputs, folder, *name))
            return refuse(folder, foreign ? foreign : *name, "--out", error);
    }
    for (const char *const *name = results; *name; name++) {
        if (!originals_remove(originals, *name, error))
            return false;
    }
    return rotate_log(folder, error) && tree_remove(folder, ATTEMPTS_ROOT, error);
}

bool overwrite_check_job(const Folder *folder, bool holds_job, const char *const *inputs,
                         GError **error)
{
    if (holds_job)
        return remove_earlier_job(folder, inputs, error);
    const char *name = first_present(folder, results);
    name = name ? name : first_present(folder, STRINGS(JOB_LOG, ATTEMPTS_ROOT));
    return !name || refuse(folder, name, "--out", error);
}

bool overwrite_check_servers(const char *path, GError **error)
{
    g_autoptr(Folder) folder = folder_open(path, NULL);
    struct stat lock;
    /* The first thing that a start makes, and nothing ever writes to it. */
    if (!folder || (folder_stat(folder, "lock", &lock) && S_ISREG(lock.st_mode) && !lock.st_size))
        return true;
    const char *name = first_present(folder, STRINGS("db", "db.new", "kafka"));
    return !name || refuse(folder, name, "--state", error);
}
