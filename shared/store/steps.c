#include "store/steps.h"

#include "base/filename.h"
#include "store/journal.h"
#include "store/listener.h"
#include "store/locked_job.h"
#include "workflow/budget.h"

#define IS_ATTEMPT "job_id = %s AND number = %d AND attempt = %d AND status = 'running'"

void claim_free(Claim *claim)
{
    state_free(claim->state);
    json_free(claim->row);
    g_free(claim);
}

static bool fail_fenced(GError **error)
{
    return fail(error, FAULT_CANCELLED, "the step has passed to another attempt");
}

/* For the rows of a statement with IS_ATTEMPT. */
static bool passed_fence(const Json *rows, GError **error)
{
    return rows && (json_first(rows) || fail_fenced(error));
}

Json *steps_read_announcement(const char *message, size_t length, GError **error)
{
    g_autoptr(Json) announcement = json_parse(message, (gssize)length, error);
    if (!announcement)
        return NULL;
    if (json_get_number(announcement, "schema_version") != ANNOUNCEMENT_VERSION)
        fail(error, FAULT_INVALID, "the announcement's schema_version is not %d",
             ANNOUNCEMENT_VERSION);
    else if (!*json_get_text(announcement, "job_id") || json_get_int(announcement, "step") < 1)
        fail(error, FAULT_INVALID, "the announcement lacks a job_id or a step");
    else
        return g_steal_pointer(&announcement);
    return NULL;
}

/* A step that a crash makes pending again is announced again. */
static bool mark_ready(Db *db, const Json *announcement, GError **error)
{
    return db_run(db, error,
                  "UPDATE steps SET status = 'ready' "
                  "WHERE job_id = %s AND number = %d AND status = 'pending' AND NOT held "
                  "RETURNING pg_notify('" CHANNEL_READY "', node), " DB_UNHURRIED,
                  json_get_text(announcement, "job_id"), json_get_int(announcement, "step"));
}

bool steps_mark_ready(Store *store, const char *message, size_t length, GError **error)
{
    g_autoptr(Json) announcement = steps_read_announcement(message, length, error);
    g_auto(Session) session = {0};
    Db *db = announcement ? store_borrow(store, &session, error) : NULL;
    return db && mark_ready(db, announcement, error);
}

bool steps_try_marking_ready(Store *store, const Json *announcements)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, NULL);
    /* It takes its locks in no order, so it gives way long before a deadlock would be sought. */
    bool marked = db && db_run(db, NULL, "SET LOCAL lock_timeout = 50");
    json_each (announcement, announcements)
        marked = marked && mark_ready(db, announcement, NULL);
    return marked && db_commit(db, NULL);
}

static Claim *claim_from(const Json *row, GError **error)
{
    g_autoptr(Claim) claim = g_new0(Claim, 1);
    row = claim->row = json_copy(row);
    claim->id = (AttemptId){json_get_text(row, "job_id"), json_get_int(row, "number"),
                            json_get_int(row, "attempt")};
    claim->folder = json_get_text(row, "folder");
    claim->credentials = json_get_text(row, "secret");
    claim->spec = json_get(row, "spec");
    claim->input = json_get(row, "input");
    claim->state = state_read(json_get(row, "state"));
    claim->memory = json_get(row, "notes");
    claim->spent_sec = json_get_number(row, "spent_sec");
    claim->earlier_sec = json_get_number(row, "earlier_sec");
    return node_parse(json_get_text(row, "node"), &claim->node, error) ? g_steal_pointer(&claim)
                                                                       : NULL;
}

/* After the claim's commit, since the job's row comes before the step's in the order of locks. */
static void mark_started(Db *db, const Claim *claim)
{
    if (json_get(claim->row, "job_started_at"))
        return;
    /* The job's next claim makes up for a failure here. */
    bool marked G_GNUC_UNUSED =
        db_run(db, NULL,
               "UPDATE jobs SET started_at = coalesce(started_at, unix_now()), "
               "  status = CASE status WHEN 'queued' THEN 'running' ELSE status END "
               "WHERE id = %s RETURNING " DB_UNHURRIED,
               claim->id.job_id);
}

bool steps_claim(Store *store, const Json *nodes, const char *worker, Claim **claim, GError **error)
{
    *claim = NULL;
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    if (!db)
        return false;
    g_autoptr(Json) rows = db_rows(
        db, error,
        "WITH next AS MATERIALIZED ("
        "  SELECT head.* FROM json_array_elements_text(%p) wanted, LATERAL ("
        "    SELECT job_id, number FROM steps WHERE status = 'ready' AND node = wanted "
        "    ORDER BY turn, created_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED) head LIMIT 1) "
        "UPDATE steps s SET status = 'running', attempt = attempt + 1, worker = %s, "
        "  started_at = unix_now(), seen_at = unix_now(), lease_until = unix_now() + %d "
        "FROM next, jobs j WHERE (s.job_id, s.number) = (next.job_id, next.number) "
        "  AND j.id = next.job_id "
        "RETURNING s.job_id, s.number, s.attempt, s.node, s.input, j.folder, j.spec, j.state, "
        "  j.started_at AS job_started_at, j.earlier_sec, "
        "  j.spent_sec + uncharged_sec(j.id, j.charged_until, unix_now()) AS spent_sec, "
        "  (SELECT notes FROM memories WHERE s.node IN ('fix_build', 'fix_crash') "
        "     AND source = j.spec->>'source'), "
        "  (SELECT secret FROM credentials WHERE job_id = j.id AND s.node = 'init')",
        nodes, worker, store_config(store)->lease_sec);
    if (!rows || !json_first(rows))
        return rows != NULL;

    g_autoptr(Claim) taken = claim_from(json_first(rows), error);
    if (!taken)
        return false;
    g_autofree char *text = g_strconcat("-> ", node_name(taken->node), NULL);
    if (!journal_workflow(db, taken->id.job_id, taken->id.number, taken->state->last_step, "info",
                          text, error) ||
        !db_commit(db, error))
        return false;
    mark_started(db, taken);
    *claim = g_steal_pointer(&taken);
    return true;
}

bool steps_renew(Store *store, AttemptId id, bool *halted, GError **error)
{
    g_autoptr(Json) rows =
        store_rows(store, error,
                   "UPDATE steps SET seen_at = unix_now(), lease_until = unix_now() + %d "
                   "WHERE " IS_ATTEMPT " RETURNING halted, " DB_UNHURRIED,
                   store_config(store)->lease_sec, id.job_id, id.number, id.attempt);
    *halted = json_get_bool(json_first(rows), "halted");
    return passed_fence(rows, error);
}

bool steps_any_should_stop(Store *store, const AttemptId *ids, int count)
{
    g_autoptr(Json) attempts = json_array();
    for (const AttemptId *id = ids; id < ids + count; id++) {
        Json *row = json_append(attempts, json_object());
        json_set_text(row, "job", id->job_id);
        json_set_number(row, "step", id->number);
        json_set_number(row, "try", id->attempt);
    }
    g_autoptr(Json) rows =
        store_rows(store, NULL,
                   "SELECT step FROM json_to_recordset(%p) AS own (job text, step int, try int) "
                   "WHERE (SELECT attempt = try AND status = 'running' AND NOT halted FROM steps "
                   "       WHERE job_id = job AND number = step) IS NOT TRUE",
                   attempts);
    return json_first(rows) != NULL;
}

bool steps_log(Store *store, AttemptId id, const char *level, const char *category,
               const char *line, GError **error)
{
    g_autoptr(Json) rows = store_rows(store, error,
                                      "SELECT append_log(job_id, %s, %s, %s), " DB_UNHURRIED
                                      " FROM steps WHERE " IS_ATTEMPT,
                                      level, category, line, id.job_id, id.number, id.attempt);
    return passed_fence(rows, error);
}

bool steps_report_progress(Store *store, AttemptId id, const Json *progress, GError **error)
{
    /* Samples thin out with the step's age, so two hours of it leave fewer than 150. */
    g_autoptr(Json) rows = store_rows(
        store, error,
        "WITH live AS (UPDATE steps SET progress = %p WHERE " IS_ATTEMPT
        "    RETURNING job_id, number, started_at, progress, unix_now() AS now), "
        "  kept AS (INSERT INTO samples SELECT job_id, number, now, progress FROM live "
        "    WHERE NOT EXISTS (SELECT FROM samples WHERE job_id = live.job_id AND step = number "
        "      AND at > now - greatest(0.9, (now - started_at) / 20))) "
        "SELECT " DB_UNHURRIED " FROM live",
        progress, id.job_id, id.number, id.attempt);
    return passed_fence(rows, error);
}

/* Begins a transaction, and returns the attempt's step within its locked job. */
static Json *lock_attempt(Store *store, Session *session, AttemptId id, LockedJob *job,
                          GError **error)
{
    Db *db = store_begin(store, session, error);
    if (!db || !job_lock(db, id.job_id, job, error))
        return NULL;
    Json *step = job_running_attempt(job, id.number, id.attempt);
    if (!step)
        fail_fenced(error);
    return step;
}

static bool log_set_aside(const LockedJob *job, const GPtrArray *paths, GError **error)
{
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *path = filename_spell(paths->pdata[i]);
        g_autofree char *line =
            g_strconcat("a file of yours was in this step's way, and is kept as ", path, NULL);
        if (!journal_log(job->db, job->id, "warn", "job", line, error))
            return false;
    }
    return true;
}

bool steps_finish(Store *store, AttemptId id, FinishedStep result, Publisher *publish,
                  void *context, GError **error)
{
    g_auto(Session) session = {0};
    g_auto(LockedJob) job = {0};
    Json *step = lock_attempt(store, &session, id, &job, error);
    return step && (!publish || publish(context, error)) &&
           log_set_aside(&job, result.set_aside, error) &&
           job_finish_step(&job, step, &result, error) && job_save(&job, error) &&
           db_commit(job.db, error);
}

bool steps_hand_back(Store *store, AttemptId id, GError **error)
{
    g_auto(Session) session = {0};
    g_auto(LockedJob) job = {0};
    Json *step = lock_attempt(store, &session, id, &job, error);
    return step && job_requeue_step(&job, step, false, error) && job_save(&job, error) &&
           db_commit(job.db, error);
}

/* Ends an open step that no worker will end. */
static bool give_up(LockedJob *job, Json *step, const char *why, GError **error)
{
    g_auto(Outcome) outcome = {OUTCOME_ERROR, json_object(), g_strdup(why), FAULT_UNAVAILABLE};
    FinishedStep result = {.outcome = &outcome, .folder = ""};
    return node_parse(json_get_text(step, "node"), &result.node, error) &&
           job_finish_step(job, step, &result, error);
}

static bool requeue_or_suspend(LockedJob *job, Json *step, int retries, GError **error)
{
    int losses = json_get_int(step, "losses") + 1;
    if (losses < retries || json_get_bool(step, "halted"))
        return job_requeue_step(job, step, true, error);
    Node node = NODE_INIT;
    if (!node_parse(json_get_text(step, "node"), &node, error))
        return false;
    bool goes_on = router_can_do_without(job->state, node, json_get(step, "input"));
    g_autofree char *why =
        g_strdup_printf("the %s step lost its worker %d times. See why in the workers' logs%s.",
                        node_name(node), losses, goes_on ? "" : ", then resume the job");
    return goes_on ? give_up(job, step, why, error) : job_suspend(job, why, error);
}

static bool requeue_if_expired(Store *store, const Json *expired, int *count, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    g_autoptr(Json) task =
        db ? db_rows(db, error, "SELECT id FROM tasks WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED",
                     json_get_text(expired, "task_id"))
           : NULL;
    if (!task || !json_first(task))
        return task != NULL;

    g_auto(LockedJob) job = {0};
    if (!job_lock(db, json_get_text(expired, "job_id"), &job, error))
        return false;
    Json *step = job_running_attempt(&job, json_get_int(expired, "number"),
                                     json_get_int(expired, "attempt"));
    if (!step || json_get_number(step, "lease_until") > job.now)
        return true;
    ++*count;
    return requeue_or_suspend(&job, step, store_config(store)->step_retries, error) &&
           job_save(&job, error) && db_commit(db, error);
}

bool steps_requeue_expired(Store *store, int *count, GError **error)
{
    *count = 0;
    g_autoptr(Json) expired =
        store_rows(store, error,
                   "SELECT task_id, job_id, number, attempt FROM steps "
                   "WHERE status = 'running' AND lease_until < unix_now() "
                   "  AND pg_postmaster_start_time() < now() - make_interval(secs => %d) "
                   "LIMIT 1000",
                   store_config(store)->lease_sec);
    json_each (step, expired) {
        if (!requeue_if_expired(store, step, count, error))
            return false;
    }
    return expired != NULL;
}

static bool give_up_if_waiting(Store *store, const Json *late, GError **error)
{
    g_auto(Session) session = {0};
    g_auto(LockedJob) job = {0};
    Db *db = store_begin(store, &session, error);
    if (!db || !job_lock(db, json_get_text(late, "job_id"), &job, error))
        return false;
    const char *why = json_get_bool(late, "is_served")
                          ? "no builder was free for the observe step in time"
                          : "no builder serves the observe step. Add it to one's --nodes.";
    json_each (step, job.open) {
        if (json_get_int(step, "number") == json_get_int(late, "number") &&
            !g_str_equal(json_get_text(step, "status"), "running"))
            return give_up(&job, step, why, error) && job_save(&job, error) && db_commit(db, error);
    }
    return true;
}

bool steps_give_up_recordings(Store *store, GError **error)
{
    g_autoptr(Json) late = store_rows(
        store, error,
        "SELECT s.job_id, s.number, is_served FROM steps s JOIN jobs j ON j.id = s.job_id, "
        "  LATERAL (SELECT nullif((j.spec ->> 'total_sec')::float8, 0) AS total) budget, "
        "  (SELECT EXISTS (SELECT FROM workers WHERE expires > unix_now() "
        "     AND nodes::jsonb ? 'observe') AS is_served) service "
        "WHERE s.node = 'observe' AND s.status IN ('pending', 'ready') "
        "  AND (j.spent_sec - j.earlier_sec > total * (1 - %f::float8) OR "
        "    NOT is_served AND s.created_at < unix_now() - least(%d, total * %f::float8)) "
        "LIMIT 1000",
        BUDGET_MAX_RESERVE_SHARE, store_config(store)->observe_sec, BUDGET_OBSERVE_SHARE);
    json_each (step, late) {
        if (!give_up_if_waiting(store, step, error))
            return false;
    }
    return late != NULL;
}

bool steps_announce_overdue(Store *store, double seconds, int *count, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    if (!db)
        return false;
    /* While an announcement is still in the outbox, the bus has not lost it. */
    g_autoptr(Json) overdue =
        db_rows(db, error,
                "UPDATE steps SET announced_at = unix_now() WHERE (job_id, number) IN ("
                "  SELECT job_id, number FROM steps s "
                "  WHERE status = 'pending' AND NOT held AND announced_at < unix_now() - %f "
                "    AND NOT EXISTS (SELECT FROM outbox WHERE key = s.job_id) "
                "  LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED) "
                "RETURNING job_id, number, node",
                seconds);
    *count = json_length(overdue);
    json_each (step, overdue) {
        if (!journal_announce(db, json_get_text(step, "job_id"), json_get_int(step, "number"),
                              json_get_text(step, "node"), error))
            return false;
    }
    return overdue && db_commit(db, error);
}
