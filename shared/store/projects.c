#include "store/projects.h"

#include "base/text.h"
#include "store/journal.h"
#include "store/notices.h"
#include "workflow/project.h"

#define MAX_LISTED 200
#define MAX_DUE 20
#define UNKNOWN "no project has this id"
#define COLUMNS                                          \
    "id AS project_id, request ->> 'code_url' AS repo, " \
    "coalesce(request ->> 'subdir', '') AS subdir, every_sec, due_at, updated_at, findings"

bool projects_enrol(Db *db, const Json *request, Json *spec, GError **error)
{
    g_autoptr(Json) lasting = json_copy(request);
    for (const char *const *key = STRINGS("base", "baseline", "fresh"); *key; key++)
        json_remove(lasting, *key);
    bool is_of_change = *spec_view(spec).base;
    if (is_of_change)
        json_remove(lasting, "ref");
    g_autoptr(Json) project =
        db_row(db, error,
               "INSERT INTO projects AS p (id, request) VALUES (project_of(%p), %p) "
               "ON CONFLICT (id) DO UPDATE SET updated_at = unix_now(), "
               "  request = CASE WHEN %d THEN p.request ELSE excluded.request END "
               "RETURNING heads, findings",
               spec, lasting, is_of_change);
    if (project)
        project_brief(spec, json_get(project, "heads"), json_get(project, "findings"));
    return project != NULL;
}

/* A list of the project's row, which is empty if it has none. */
static Json *lock(Db *db, const char *id, GError **error)
{
    return db_rows(db, error,
                   "SELECT id, heads, findings FROM projects WHERE id = %s FOR NO KEY UPDATE", id);
}

static bool save(Db *db, const Json *project, GError **error)
{
    return db_run(db, error,
                  "UPDATE projects SET heads = %p, findings = %p, updated_at = unix_now() "
                  "WHERE id = %s",
                  json_get(project, "heads"), json_get(project, "findings"),
                  json_get_text(project, "id"));
}

static ProjectJob view_of(const LockedJob *job)
{
    return (ProjectJob){job->id, json_get_text(job->row, "folder"), job_situation(job).spec,
                        job->state, job->now};
}

bool projects_note_finding(const LockedJob *job, const Json *row, Json *about, GError **error)
{
    const char *id = json_get_text(job->row, "project");
    g_autoptr(Json) rows = lock(job->db, id, error);
    const Json *project = json_first(rows);
    ProjectJob view = view_of(job);
    bool is_news = false;
    const Json *entry =
        project ? project_note(json_get(project, "findings"), &view, row, &is_news) : NULL;
    json_set_text(about, "project_id", id);
    json_set_text(about, "state", entry ? project_standing(entry) : "");
    if (!entry)
        return rows != NULL;
    return save(job->db, project, error) && (!is_news || notices_add(job, row, about, error));
}

bool projects_conclude(const LockedJob *job, GError **error)
{
    g_autoptr(Json) rows = lock(job->db, json_get_text(job->row, "project"), error);
    const Json *project = json_first(rows);
    if (!project)
        return rows != NULL;
    ProjectJob view = view_of(job);
    g_autoptr(Json) fixed =
        project_conclude(json_get(project, "heads"), json_get(project, "findings"), &view);
    json_each (id, fixed) {
        g_autoptr(Json) data = json_object();
        json_set_text(data, "job_id", job->id);
        json_set_text(data, "project_id", json_get_text(project, "id"));
        json_set_text(data, "finding_id", json_text(id));
        if (!journal_event(job->db, job->task_id, "finding.fixed", data, error))
            return false;
    }
    return save(job->db, project, error);
}

Json *projects_list(Store *store, GError **error)
{
    return store_rows(store, error,
                      "SELECT " COLUMNS " FROM projects ORDER BY updated_at DESC LIMIT %d",
                      MAX_LISTED);
}

static Json *only_row(const Json *rows, GError **error)
{
    if (rows && !json_first(rows))
        fail(error, FAULT_NOT_FOUND, UNKNOWN);
    return json_first(rows);
}

Json *projects_get(Store *store, const char *id, GError **error)
{
    g_autoptr(Json) rows = store_rows(
        store, error,
        "SELECT " COLUMNS ", request, (SELECT coalesce(json_agg(j), '[]') FROM ("
        "  SELECT id AS job_id, task_id, status, error, created_at, "
        "    coalesce(spec ->> 'base', '') AS base, "
        "    coalesce(state #>> '{latest,init,facts,commit}', '') AS commit, "
        "    state #> '{latest,measure,facts,coverage,branches}' AS branches "
        "  FROM jobs WHERE project = projects.id ORDER BY created_at DESC LIMIT %d) j) AS jobs "
        "FROM projects WHERE id = %s",
        MAX_LISTED, id);
    return json_copy(only_row(rows, error));
}

bool projects_decide(Store *store, const char *id, const char *finding, const char *decision,
                     GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    g_autoptr(Json) rows = db ? lock(db, id, error) : NULL;
    const Json *project = only_row(rows, error);
    if (!project)
        return false;
    Json *entry = project_finding(json_get(project, "findings"), finding);
    if (!entry)
        return fail(error, FAULT_NOT_FOUND, "the project has no finding with this id");
    json_set_text(entry, "decision", decision);
    return save(db, project, error) && db_commit(db, error);
}

bool projects_schedule(Store *store, const char *id, int every_sec, GError **error)
{
    g_autoptr(Json) rows = store_rows(store, error,
                                      "UPDATE projects SET every_sec = %d, "
                                      "  due_at = unix_now() + nullif(%d, 0) "
                                      "WHERE id = %s RETURNING id",
                                      every_sec, every_sec, id);
    return only_row(rows, error) != NULL;
}

Json *projects_due(Store *store, GError **error)
{
    return store_rows(store, error,
                      "SELECT id, request, due_at::text FROM projects p "
                      "WHERE due_at < (SELECT unix_now()) AND NOT EXISTS ("
                      "  SELECT FROM jobs WHERE project = p.id AND finished_at IS NULL "
                      "    AND status <> 'recoverable') "
                      "ORDER BY p.due_at LIMIT %d",
                      MAX_DUE);
}

bool projects_postpone(Store *store, const Json *due, GError **error)
{
    /* Times that were missed are not made up for, and the hour of the day stays. */
    g_autoptr(Json) rows = store_rows(store, error,
                                      "UPDATE projects SET due_at = due_at + every_sec * "
                                      "  (floor((unix_now() - due_at) / every_sec) + 1) "
                                      "WHERE id = %s AND due_at::text = %s",
                                      json_get_text(due, "id"), json_get_text(due, "due_at"));
    return rows != NULL;
}

bool projects_forget_empty(Store *store, GError **error)
{
    /* A job that is being submitted has touched its project, and is not to be seen yet. */
    g_autoptr(Json) rows =
        store_rows(store, error,
                   "DELETE FROM projects WHERE (id, updated_at) IN ("
                   "  SELECT id, updated_at FROM projects p WHERE due_at IS NULL "
                   "    AND NOT EXISTS (SELECT FROM jobs WHERE project = p.id))");
    return rows != NULL;
}
