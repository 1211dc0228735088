#include "checkout/worktree.h"

#include "base/text.h"
#include "checkout/local.h"
#include "checkout/survey.h"
#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_ENTRIES 500000

/* A build would take these for its own work, and link code that has no instrumentation. */
#define LEFTOVER_PATTERN "\\.(o|lo|gch|pch)$|(^|/)(CMakeCache\\.txt$|CMakeFiles/|\\.libs/)"

typedef struct {
    const Step *step;
    const Folder *top;
    GPtrArray *paths;         /* a folder's ends in a slash */
    GHashTable *repositories; /* those among them that have a Git of their own */
} Listing;

static bool holds(const Folder *top, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    return folder_stat(top, path, &status);
}

/* The output folder of any job, this one included, or a build folder of CMake's. */
static bool is_generated(const Folder *top, const char *folder)
{
    return holds(top, folder, ATTEMPTS_ROOT) ||
           (holds(top, folder, "CMakeCache.txt") && !holds(top, folder, "CMakeLists.txt"));
}

static TreeAction list_entry(const char *path, const struct stat *status, void *context,
                             GError **error)
{
    Listing *listing = context;
    const Folder *top = listing->top;
    bool is_folder = S_ISDIR(status->st_mode);
    g_autofree char *name = g_path_get_basename(path);
    if (!stop_check(listing->step->stop, error))
        return TREE_FAIL;
    if (text_index(STRINGS(".git", ".hg", ".svn", ATTEMPTS_ROOT), name) >= 0 ||
        (is_folder && is_generated(top, path)))
        return TREE_SKIP;
    if (!S_ISLNK(status->st_mode) &&
        faccessat(folder_fd(top), path, is_folder ? R_OK | X_OK : R_OK, AT_EACCESS) < 0) {
        step_log(listing->step, LEVEL_WARN, CATEGORY_JOB, "%s cannot be read and is left out",
                 path);
        return TREE_SKIP;
    }
    if (listing->paths->len == MAX_ENTRIES) {
        fail(error, FAULT_SOURCE, "%s holds more than %d files; give the library's own folder",
             folder_path(top), MAX_ENTRIES);
        return TREE_FAIL;
    }

    char *entry = g_strconcat(path, is_folder ? "/" : "", NULL);
    g_ptr_array_add(listing->paths, entry);
    g_autoptr(Folder) folder = is_folder ? folder_enter(top, path, NULL) : NULL;
    if (!folder || !local_has_git(folder))
        return TREE_CONTINUE;
    g_hash_table_add(listing->repositories, entry);
    return TREE_SKIP;
}

static char *without_slash(const char *entry)
{
    return g_strndup(entry, strlen(entry) - g_str_has_suffix(entry, "/"));
}

/* The result borrows its strings from the listing. */
static GPtrArray *choose(const Listing *listing, const Survey *survey)
{
    g_autoptr(GRegex) leftover = g_regex_new(LEFTOVER_PATTERN, G_REGEX_RAW, 0, NULL);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < listing->paths->len; i++) {
        char *entry = listing->paths->pdata[i];
        g_autofree char *path = without_slash(entry);
        bool is_tracked = g_hash_table_contains(survey->tracked, path);
        if (is_tracked || !(g_hash_table_contains(survey->ignored, entry) ||
                            g_regex_match(leftover, entry, 0, NULL)))
            g_ptr_array_add(chosen, entry);
        /* The only folders that Git tracks are submodules. */
        if (is_tracked && g_str_has_suffix(entry, "/") &&
            !g_hash_table_contains(listing->repositories, entry))
            step_log(listing->step, LEVEL_WARN, CATEGORY_JOB,
                     "the submodule %s is not checked out; if the build needs it, run `git "
                     "submodule update --init --recursive`",
                     path);
    }
    return chosen;
}

static bool check_size(const Listing *listing, const GPtrArray *chosen, GError **error)
{
    int limit_mb = listing->step->config->sandbox_disk_mb;
    gint64 bytes = 0;
    for (guint i = 0; i < chosen->len; i++) {
        struct stat status;
        if (folder_stat(listing->top, chosen->pdata[i], &status))
            bytes += status.st_size;
    }
    if (bytes >> 20 > limit_mb)
        return fail(error, FAULT_SOURCE,
                    "%s holds more than %d MiB; give the library's own folder, or raise "
                    "SHERPA_SANDBOX_DISK_MB",
                    folder_path(listing->top), limit_mb);
    return true;
}

static void share_beneath(Sharing *sharing, const char *folder, const Sharing *inner, bool has_git)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(inner->shared);
    for (const GList *each = paths; each; each = each->next) {
        g_autofree char *path = g_build_filename(folder, each->data, NULL);
        if (has_git || !sharing_is_hidden(path))
            sharing_add(sharing, path);
    }
}

static bool copy_entry(const Listing *listing, const Survey *survey, const char *entry,
                       const Folder *into, Sharing *sharing, GError **error)
{
    g_autofree char *path = without_slash(entry);
    bool is_shared =
        survey->has_git ? g_hash_table_contains(survey->tracked, path) : !sharing_is_hidden(path);
    if (!g_hash_table_contains(listing->repositories, entry)) {
        if (is_shared)
            sharing_add(sharing, path);
        return tree_copy_entry(listing->top, path, into, path, error);
    }

    g_autoptr(Folder) inner = folder_enter(listing->top, path, error);
    g_autoptr(Folder) target = inner ? folder_make(into, path, error) : NULL;
    g_autofree char *commit = NULL;
    g_autoptr(Sharing) of_inner = sharing_new(SHARING_RECORDED);
    if (!target || !worktree_copy(listing->step, inner, target, of_inner, &commit, error))
        return false;
    if (is_shared)
        share_beneath(sharing, path, of_inner, survey->has_git);
    return true;
}

static bool lies_within(const Folder *inner, const Folder *outer)
{
    g_autofree char *path = g_strconcat(folder_path(inner), "/", NULL);
    g_autofree char *prefix = g_strconcat(folder_path(outer), "/", NULL);
    return g_str_has_prefix(path, prefix);
}

bool worktree_copy(const Step *step, const Folder *top, const Folder *into, Sharing *sharing,
                   char **commit, GError **error)
{
    if (lies_within(top, step->job))
        return fail(error, FAULT_SOURCE,
                    "%s is in the job's output folder and would be changed; choose another --out",
                    folder_path(top));

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) repositories = g_hash_table_new(g_str_hash, g_str_equal);
    Listing listing = {step, top, paths, repositories};
    if (!tree_walk(top, list_entry, &listing, error))
        return false;
    g_autoptr(Survey) survey = survey_take(step, top, paths, error);
    if (!survey)
        return false;

    g_autoptr(GPtrArray) chosen = choose(&listing, survey);
    if (!check_size(&listing, chosen, error))
        return false;
    for (guint i = 0; i < chosen->len; i++) {
        if (!stop_check(step->stop, error) ||
            !copy_entry(&listing, survey, chosen->pdata[i], into, sharing, error))
            return false;
    }
    *commit = g_strdup(survey->commit);
    return true;
}
