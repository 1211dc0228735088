#include "store/tasks.h"

#include "workflow/router.h"

#define MAX_LISTED_ACTIVE_JOBS 100
/* No line of a log is shorter, as a rule; it only bounds how far back the end is looked for. */
#define SHORTEST_LOG_LINE 8

static bool recall(Db *db, const Receipt *receipts, char **task_id, GError **error)
{
    *task_id = NULL;
    for (const Receipt *receipt = receipts; receipt->name && !*task_id; receipt++) {
        g_autoptr(Json) rows =
            db_rows(db, error,
                    "SELECT task_id, digest FROM receipts WHERE name = %s AND expires > unix_now()",
                    receipt->name);
        const Json *known = json_first(rows);
        if (!rows)
            return false;
        if (known && !g_str_equal(json_get_text(known, "digest"), receipt->digest))
            return fail(error, FAULT_CONFLICT,
                        "the Idempotency-Key was used for a different request; send a new key");
        *task_id = known ? g_strdup(json_get_text(known, "task_id")) : NULL;
    }
    return true;
}

bool tasks_recall(Store *store, const Receipt *receipts, char **task_id, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    return db && recall(db, receipts, task_id, error);
}

static bool check_room(Db *db, int adding, int limit, GError **error)
{
    g_autoptr(Json) row = db_row(db, error, "SELECT count(*) FROM jobs WHERE finished_at IS NULL");
    int unfinished = json_get_int(row, "count");
    return row && (unfinished + adding <= limit ||
                   fail(error, FAULT_QUEUE_FULL,
                        "%d jobs are unfinished, and %d more would pass the limit of %d "
                        "(SHERPA_MAX_UNFINISHED_JOBS); submit them later",
                        unfinished, adding, limit));
}

char *tasks_admit(Store *store, const NewTask *task, const Receipt *receipts, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    /* One at a time, so that neither a repeat nor the limit can be raced. */
    char *earlier = NULL;
    if (!db ||
        !db_run(db, error, "SELECT pg_advisory_xact_lock(0, hashtext('sherpa admission'))") ||
        !recall(db, receipts, &earlier, error) || earlier)
        return earlier;
    if (!check_room(db, (int)task->jobs->len, store_config(store)->max_unfinished_jobs, error) ||
        !jobs_submit(db, task, error))
        return NULL;
    for (const Receipt *receipt = receipts; receipt->name; receipt++) {
        if (!db_run(db, error,
                    "INSERT INTO receipts VALUES (%s, %s, %s, unix_now() + %f) "
                    "ON CONFLICT (name) DO UPDATE SET digest = excluded.digest, "
                    "  task_id = excluded.task_id, expires = excluded.expires",
                    receipt->name, receipt->digest, task->id, receipt->valid_sec))
            return NULL;
    }
    return db_commit(db, error) ? g_strdup(task->id) : NULL;
}

Json *tasks_identify(Store *store, const char *id, GError **error)
{
    g_autoptr(Json) jobs = store_rows(store, error,
                                      "SELECT id AS job_id, task_id, status, folder, "
                                      "  resume_attempts, finished_at IS NOT NULL AS finished "
                                      "FROM jobs WHERE id = %s OR task_id = %s ORDER BY position",
                                      id, id);
    if (jobs && !json_first(jobs))
        fail(error, FAULT_NOT_FOUND, "no task or job has this id");
    if (!json_first(jobs))
        return NULL;

    bool finished = true;
    json_each (job, jobs)
        finished = finished && json_get_bool(job, "finished");
    const char *task_id = json_get_text(json_first(jobs), "task_id");
    Json *subject = json_object();
    json_set_text(subject, "kind", g_str_equal(task_id, id) ? "task" : "fuzz");
    json_set_text(subject, "task_id", task_id);
    json_set_bool(subject, "finished", finished);
    json_set(subject, "jobs", g_steal_pointer(&jobs));
    return subject;
}

#define OVERVIEWS_OF(tasks)                                                                        \
    "SELECT t.*, c.*, "                                                                            \
    "  (SELECT json_object_agg(status, count) FROM (SELECT status, count(*) FROM jobs "            \
    "     WHERE task_id = t.id GROUP BY status) s) AS statuses, "                                  \
    "  (SELECT json_build_object('id', id, 'status', status) FROM jobs "                           \
    "     WHERE task_id = t.id AND finished_at IS NULL "                                           \
    "     ORDER BY status = 'recoverable', status = 'queued', position LIMIT 1) "                  \
    "    AS active_child, "                                                                        \
    "  (SELECT spec ->> 'source' FROM jobs WHERE task_id = t.id AND position = 0) AS first_repo "  \
    "FROM (" tasks ") t, LATERAL ("                                                                \
    "  SELECT min(started_at) AS started_at, max(updated_at) AS updated_at, "                      \
    "    max(resume_attempts) AS resume_attempts, bool_or(cancel_requested) AS cancel_requested, " \
    "    min(resume_error_code) AS resume_error_code, "                                            \
    "    (array_agg(error ORDER BY error = '" ROUTER_CANCELLED "', position) "                     \
    "       FILTER (WHERE status IN ('error', 'resume_failed')))[1] AS first_error, "              \
    "    sum((SELECT count(*) FROM json_array_elements(state -> 'findings') f "                    \
    "         WHERE f ->> 'verdict' = 'bug')) AS bugs, "                                           \
    "    sum((SELECT count(*) FROM json_array_elements(state -> 'findings') f "                    \
    "         WHERE f ->> 'verdict' = 'possible')) AS possible, "                                  \
    "    json_agg(state #> '{latest,measure,facts,coverage,branches}') AS branches "               \
    "  FROM jobs WHERE task_id = t.id) c ORDER BY t.position DESC"

Json *tasks_overview(Store *store, const char *id, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error, OVERVIEWS_OF("SELECT * FROM tasks WHERE id = %s"), id);
    if (rows && !json_first(rows))
        fail(error, FAULT_NOT_FOUND, "no task or job has this id");
    return json_copy(json_first(rows));
}

Json *tasks_overviews(Store *store, TaskQuery query, GError **error)
{
    return store_rows(
        store, error,
        OVERVIEWS_OF(
            "SELECT id, position, created_at, finished_at FROM tasks "
            "WHERE position < %f::float8::bigint "
            "  AND (%s::text IS NULL OR %s = CASE WHEN finished_at IS NULL THEN 'running' "
            "    WHEN EXISTS (SELECT FROM jobs WHERE task_id = tasks.id "
            "      AND status IN ('error', 'resume_failed')) THEN 'error' ELSE 'success' END) "
            "  AND (%s::text IS NULL OR EXISTS (SELECT FROM jobs WHERE task_id = tasks.id "
            "    AND strpos(lower(spec ->> 'source'), lower(%s)) > 0)) "
            "ORDER BY position DESC LIMIT %d"),
        query.before, query.status, query.status, query.repo, query.repo, query.limit);
}

Json *tasks_jobs(Store *store, const char *id, int log_chars, GError **error)
{
    return store_rows(
        store, error,
        "SELECT id, task_id, project, status, folder, request, state, error, cancel_requested, "
        "  resume_attempts, resume_error_code, resume_from_step, last_resume_reason, "
        "  created_at, updated_at, started_at, finished_at, "
        "  (SELECT node FROM steps WHERE job_id = j.id AND status = 'running' "
        "   ORDER BY number DESC LIMIT 1) AS active_step, "
        "  (SELECT node FROM steps WHERE job_id = j.id AND attempt > 0 "
        "   ORDER BY number DESC LIMIT 1) AS latest_step, "
        "  (SELECT right(string_agg(CASE level WHEN 'info' THEN '' ELSE '[' || level || '] ' END "
        "                           || line || E'\\n', '' ORDER BY id), %d) "
        "   FROM (SELECT id, level, line FROM logs WHERE job_id = j.id "
        "         ORDER BY id DESC LIMIT %d) l) AS log "
        "FROM jobs j WHERE id = %s OR task_id = %s ORDER BY position",
        log_chars, log_chars / SHORTEST_LOG_LINE + 1, id, id);
}

Json *tasks_census(Store *store, GError **error)
{
    g_autoptr(Json) rows = store_rows(
        store, error,
        "SELECT (SELECT json_object_agg(status, count) "
        "        FROM (SELECT status, count(*) FROM jobs GROUP BY status) s) AS statuses, "
        "  (SELECT count(*) FROM tasks) AS tasks, "
        "  (SELECT coalesce(json_agg(a), '[]') FROM ("
        "     SELECT id AS job_id, status, spec ->> 'source' AS repo, updated_at, 'fuzz' AS kind "
        "     FROM jobs WHERE finished_at IS NULL ORDER BY started_at, created_at LIMIT %d) a) "
        "  AS active",
        MAX_LISTED_ACTIVE_JOBS);
    return json_copy(json_first(rows));
}

bool tasks_forget_old(Store *store, int days, GError **error)
{
    /* The outer query still sees the jobs that the deletion takes with it. */
    g_autoptr(Json) rows =
        store_rows(store, error,
                   "WITH departed AS (DELETE FROM workers WHERE expires < unix_now() - 3600), "
                   "  old AS (DELETE FROM tasks WHERE id IN ("
                   "    SELECT id FROM tasks WHERE %d > 0 "
                   "      AND finished_at < (SELECT unix_now() - 86400.0 * %d::int) "
                   "    LIMIT 10 FOR UPDATE SKIP LOCKED) RETURNING id) "
                   "INSERT INTO discarded "
                   "SELECT id, folder FROM jobs WHERE task_id IN (SELECT id FROM old)",
                   days, days);
    return rows != NULL;
}

bool tasks_forget(Store *store, const char *id, GError **error)
{
    g_autoptr(Json) task = tasks_identify(store, id, error);
    g_autoptr(Json) rows =
        task
            ? store_rows(store, error,
                         "WITH old AS (DELETE FROM tasks WHERE id = %s AND finished_at IS NOT NULL "
                         "  RETURNING id) "
                         "INSERT INTO discarded SELECT id, folder FROM jobs "
                         "WHERE task_id IN (SELECT id FROM old) RETURNING job_id",
                         id)
            : NULL;
    if (!rows || json_first(rows))
        return rows != NULL;
    return g_str_equal(json_get_text(task, "task_id"), id)
               ? fail(error, FAULT_CONFLICT, "this task has not ended; stop it first")
               : fail(error, FAULT_CONFLICT, "this is the id of a job; give that of its task");
}

Json *tasks_take_discarded(Store *store, GError **error)
{
    return store_rows(store, error,
                      "UPDATE discarded SET due = unix_now() + %d WHERE job_id = ("
                      "  SELECT job_id FROM discarded WHERE due < (SELECT unix_now()) "
                      "  ORDER BY due LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING job_id, folder",
                      store_config(store)->lease_sec);
}

bool tasks_settle_discarded(Store *store, const char *job_id, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error, "DELETE FROM discarded WHERE job_id = %s", job_id);
    return rows != NULL;
}
