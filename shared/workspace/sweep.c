#include "workspace/sweep.h"

#include "base/fd.h"
#include "base/text.h"
#include "workspace/attempts.h"
#include "workspace/lock.h"
#include "workspace/tree.h"

#include <string.h>
#include <sys/file.h>

#define NOTE ATTEMPTS_KEPT "/needed.json"
#define KEPT_PUBLIC ATTEMPTS_KEPT "/public"
/* The last sweep has no successor to leave its work to. */
#define LAST_PATIENCE_SEC 5.0

typedef struct {
    const Folder *job;
    const Survey *survey;
    GPtrArray *folders; /* the paths of all attempts */
    Json *needed;       /* a set of step numbers */
    const Json *open;   /* another */
    const char *path;   /* of the attempt in hand */
    const Folder *root; /* of the walk in hand */
} Sweep;

static void add_number(Json *set, int number)
{
    g_autofree char *key = g_strdup_printf("%d", number);
    json_set_bool(set, key, true);
}

static bool has_number(const Json *set, int number)
{
    g_autofree char *key = g_strdup_printf("%d", number);
    return json_get(set, key) != NULL;
}

static void add_numbers(Json *set, const Json *list)
{
    json_each (number, list)
        add_number(set, (int)number->valuedouble);
}

static void add_mentioned(Json *set, const char *text)
{
    for (const char *at = text; (at = strstr(at, ATTEMPTS_STEPS "/")); at++)
        add_number(set, attempt_step(at));
}

static void find_needed(const Sweep *sweep)
{
    add_mentioned(sweep->needed, sweep->survey->mentions);
    add_numbers(sweep->needed, sweep->survey->open);
    add_numbers(sweep->needed, sweep->survey->dropped);
    /* A repair's loop names the check that it has passed, which came before it. */
    for (guint i = sweep->folders->len; i-- > 0;) {
        const char *folder = sweep->folders->pdata[i];
        g_autofree char *path = g_build_filename(folder, ATTEMPTS_LOOP, NULL);
        g_autoptr(GString) loop = has_number(sweep->needed, attempt_step(folder))
                                      ? folder_read(sweep->job, path, FOLDER_MAX_JSON_BYTES, NULL)
                                      : NULL;
        add_mentioned(sweep->needed, loop ? loop->str : "");
    }
}

static bool has_twin(const Sweep *sweep, const char *path)
{
    for (guint i = 0; i < sweep->folders->len; i++) {
        const char *folder = sweep->folders->pdata[i];
        g_autofree char *twin = g_build_filename(folder, "public", path, NULL);
        int number = attempt_step(folder);
        if (has_number(sweep->needed, number) && !has_number(sweep->open, number) &&
            tree_same_entry(sweep->root, path, sweep->job, twin))
            return true;
    }
    return false;
}

/* What stays is the only proof that its copy in the output folder is Sherpa's. */
static TreeAction sift_original(const char *path, const struct stat *status, void *context,
                                GError **error)
{
    const Sweep *sweep = context;
    if (tree_same_entry(sweep->root, path, sweep->job, path) &&
        (S_ISDIR(status->st_mode) || !has_twin(sweep, path)))
        return TREE_CONTINUE;
    return tree_remove(sweep->root, path, error) ? TREE_SKIP : TREE_FAIL;
}

static bool retire(Sweep *sweep, GError **error)
{
    g_autofree char *path = g_build_filename(sweep->path, "public", NULL);
    g_autoptr(Folder) public = folder_enter(sweep->job, path, NULL);
    g_autoptr(Folder) kept = folder_make(sweep->job, KEPT_PUBLIC, error);
    sweep->root = public;
    return kept &&
           (!public ||
            (tree_walk(public, sift_original, sweep, error) && tree_merge(public, kept, error))) &&
           tree_remove(sweep->job, sweep->path, error);
}

/* Only a step whose input names them reads a crash's history or a folder of proposed seeds. */
static TreeAction trim_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                             void *context, GError **error)
{
    const Sweep *sweep = context;
    g_autofree char *mention = NULL;
    if (g_str_has_suffix(path, ATTEMPTS_HISTORY))
        mention = g_strdup_printf("\"%s/%.*s\"", sweep->path,
                                  (int)(strlen(path) - strlen(ATTEMPTS_HISTORY)), path);
    else if (g_str_equal(path, "proposals"))
        mention = g_strdup_printf("\"proposals\":\"%s\"", sweep->path);
    if (mention && !strstr(sweep->survey->mentions, mention) &&
        !tree_remove(sweep->root, path, error))
        return TREE_FAIL;
    return !mention && g_str_has_prefix(path, "crashes") ? TREE_CONTINUE : TREE_SKIP;
}

static bool trim(Sweep *sweep, bool is_dropped, GError **error)
{
    g_autoptr(Folder) own = folder_enter(sweep->job, sweep->path, error);
    sweep->root = own;
    return own && (!is_dropped || attempt_tidy(own, error)) &&
           tree_walk(own, trim_entry, sweep, error);
}

/* Returns {after, needed}: no step that is open needs more of the steps up to `after` than that. */
static Json *renew_note(const Sweep *sweep, GError **error)
{
    g_autoptr(Json) now = json_object();
    json_set_number(now, "after", sweep->survey->last_step);
    json_set(now, "needed", json_copy(sweep->needed));
    if (!sweep->survey->oldest_reader)
        return g_steal_pointer(&now);
    g_autoptr(Json) earlier = folder_read_json(sweep->job, NOTE, NULL);
    if (json_get_int(earlier, "after") >= sweep->survey->oldest_reader)
        return json_object();
    if (!folder_write_json(sweep->job, NOTE, now, error))
        return NULL;
    return earlier ? g_steal_pointer(&earlier) : json_object();
}

bool sweep_steps(const Folder *job, const Survey *survey, GError **error)
{
    SCOPED_FD int lock =
        lock_take(job, "sweep.lock", LOCK_EX, survey->oldest_reader ? 0 : LAST_PATIENCE_SEC);
    if (lock < 0)
        return true;
    g_autoptr(GPtrArray) folders = attempt_list(job);
    g_autoptr(Json) needed = json_object();
    g_autoptr(Json) open = json_object();
    g_autoptr(Json) dropped = json_object();
    add_numbers(open, survey->open);
    add_numbers(dropped, survey->dropped);
    Sweep sweep = {job, survey, folders, needed, open};
    find_needed(&sweep);
    g_autoptr(Json) note = renew_note(&sweep, error);
    for (guint i = 0; note && i < folders->len; i++) {
        int number = attempt_step(sweep.path = folders->pdata[i]);
        if (number > survey->last_step || has_number(open, number))
            continue;
        bool is_spent = number <= json_get_int(note, "after") && !has_number(needed, number) &&
                        !has_number(json_get(note, "needed"), number);
        g_autoptr(GError) cause = NULL;
        /* The worker of a step that has just ended is still tidying up. */
        if (!(is_spent ? retire(&sweep, &cause)
                       : trim(&sweep, has_number(dropped, number), &cause)) &&
            !fault_is(cause, FAULT_NOT_FOUND))
            return fail_with(error, &cause);
    }
    return note != NULL;
}
