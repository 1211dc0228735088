#include "store/approvals.h"

#include "store/journal.h"
#include "store/locked_job.h"

#define ITEMS                                                                                \
    "SELECT a.id AS approval_id, j.task_id, a.job_id, j.spec->>'source' AS repo, a.status, " \
    "  a.path, a.diff, a.reason, a.created_at, a.decided_at, a.withdrawn, "                  \
    "  a.finding AS finding_id "                                                             \
    "FROM approvals a JOIN jobs j ON j.id = a.job_id "

Json *approvals_list(Store *store, const char *status, GError **error)
{
    return store_rows(store, error,
                      ITEMS "WHERE a.status = coalesce(%s, a.status) "
                            "ORDER BY a.created_at DESC LIMIT %d",
                      status, APPROVALS_MAX_LISTED);
}

static bool release(const LockedJob *job, const Json *approval, bool approved, GError **error)
{
    int number = json_get_int(approval, "step");
    const Json *step = json_first(job->open);
    while (step && json_get_int(step, "number") != number)
        step = step->next;
    g_autoptr(Json) input = step ? json_copy(json_get(step, "input")) : NULL;
    if (!input)
        return fail(error, FAULT_CONFLICT, "the job no longer waits for this approval");
    Json *decision = json_ensure_object(input, "decision");
    json_set_text(decision, "digest", json_get_text(approval, "digest"));
    json_set_bool(decision, "approved", approved);

    g_autofree char *line =
        g_strdup_printf("the change to %s is %s", json_get_text(approval, "path"),
                        approved ? "approved" : "denied");
    return db_run(job->db, error,
                  "UPDATE steps SET held = false, input = %p, announced_at = unix_now() "
                  "WHERE job_id = %s AND number = %d",
                  input, job->id, number) &&
           journal_announce(job->db, job->id, number, json_get_text(step, "node"), error) &&
           journal_log(job->db, job->id, "info", "job", line, error);
}

static bool decide(Db *db, const char *id, bool approved, GError **error)
{
    g_autoptr(Json) known = db_rows(db, error, "SELECT job_id FROM approvals WHERE id = %s", id);
    if (known && !json_first(known))
        return fail(error, FAULT_NOT_FOUND, "there is no approval with this id");
    g_auto(LockedJob) job = {0};
    if (!known || !job_lock(db, json_get_text(json_first(known), "job_id"), &job, error))
        return false;
    g_autoptr(Json) decided =
        db_rows(db, error,
                "UPDATE approvals SET status = %s, decided_at = unix_now() "
                "WHERE id = %s AND status = 'pending' RETURNING step, digest, path",
                approved ? "approved" : "denied", id);
    if (decided && !json_first(decided))
        return fail(error, FAULT_CONFLICT, "this approval has been decided already");
    return decided && release(&job, json_first(decided), approved, error) && job_save(&job, error);
}

Json *approvals_decide(Store *store, const char *id, bool approved, GError **error)
{
    g_auto(Session) session = {0};
    Db *db = store_begin(store, &session, error);
    g_autofree char *valid = g_utf8_make_valid(id, -1);
    g_autoptr(Json) item = db && decide(db, valid, approved, error)
                               ? db_row(db, error, ITEMS "WHERE a.id = %s", valid)
                               : NULL;
    return item && db_commit(db, error) ? g_steal_pointer(&item) : NULL;
}

bool approvals_expire(Store *store, double seconds, GError **error)
{
    g_autoptr(Json) overdue = store_rows(
        store, error,
        "SELECT id FROM approvals WHERE status = 'pending' AND created_at < unix_now() - %f "
        "LIMIT 100",
        seconds);
    json_each (approval, overdue) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Json) item =
            approvals_decide(store, json_get_text(approval, "id"), false, &cause);
        /* Someone else may have been quicker. */
        if (!item && !fault_is(cause, FAULT_CONFLICT))
            return fail_with(error, &cause);
    }
    return overdue != NULL;
}
