#include "store/locked_job.h"

#include "base/text.h"
#include "store/journal.h"
#include "store/listener.h"
#include "store/projects.h"
#include "workflow/checkpoint.h"
#include "workflow/crashes.h"
#include "workflow/renewal.h"

#include <math.h>

bool job_lock(Db *db, const char *id, LockedJob *job, GError **error)
{
    job->db = db;
    if (!db_run(db, error,
                "SELECT FROM tasks WHERE id = (SELECT task_id FROM jobs WHERE id = %s) "
                "FOR NO KEY UPDATE",
                id))
        return false;
    job->row = db_row(db, error,
                      "SELECT id, task_id, project, status, folder, spec, state, last_step, error, "
                      "  cancel_requested, resume_attempts, resume_error_code, resume_from_step, "
                      "  last_resume_reason, spent_sec, earlier_sec, charged_until, started_at, "
                      "  unix_now() AS now "
                      "FROM jobs WHERE id = %s FOR NO KEY UPDATE",
                      id);
    if (!job->row)
        return false;
    job->state = state_read(json_get(job->row, "state"));
    job->id = json_get_text(job->row, "id");
    job->task_id = json_get_text(job->row, "task_id");
    job->status = status_named(json_get_text(job->row, "status"));
    job->now = json_get_number(job->row, "now");
    job->open =
        db_rows(db, error,
                "SELECT number, node, input, status, attempt, losses, halted, started_at, "
                "  seen_at, lease_until "
                "FROM steps WHERE job_id = %s AND status IN ('pending', 'ready', 'running') "
                "ORDER BY number FOR NO KEY UPDATE",
                id);
    return job->open != NULL;
}

void locked_job_clear(LockedJob *job)
{
    g_clear_pointer(&job->row, json_free);
    g_clear_pointer(&job->state, state_free);
    g_clear_pointer(&job->open, json_free);
}

Situation job_situation(const LockedJob *job)
{
    return (Situation){
        .spec = spec_view(json_get(job->row, "spec")),
        .state = job->state,
        .open = job->open,
        .spent_sec =
            json_get_number(job->row, "spent_sec") - json_get_number(job->row, "earlier_sec"),
    };
}

static bool has_status(const Json *step, const char *status)
{
    return g_str_equal(json_get_text(step, "status"), status);
}

Json *job_running_attempt(const LockedJob *job, int number, int attempt)
{
    json_each (step, job->open) {
        if (json_get_int(step, "number") == number && has_status(step, "running") &&
            json_get_int(step, "attempt") == attempt)
            return step;
    }
    return NULL;
}

/* Charges the budget for the time up to `until` during which a step ran. */
static void charge(LockedJob *job, double until)
{
    double since = INFINITY;
    json_each (step, job->open) {
        if (has_status(step, "running"))
            since = fmin(since, json_get_number(step, "started_at"));
    }
    since = fmax(since, json_get_number(job->row, "charged_until"));
    if (until <= since)
        return;
    json_add_number(job->row, "spent_sec", until - since);
    json_set_number(job->row, "charged_until", until);
}

static bool log_outcome(const LockedJob *job, int number, const FinishedStep *result,
                        GError **error)
{
    const char *node = node_name(result->node);
    const char *message = result->outcome->message ? result->outcome->message : "";
    bool ok = result->outcome->kind == OUTCOME_OK;
    g_autofree char *words = text_printable(message, -1, 2000);
    g_autofree char *duration = text_from_seconds(result->seconds);
    g_autofree char *text = g_strdup_printf("<- %s %s%s dt=%s", node,
                                            !ok      ? "err="
                                            : *words ? "ok "
                                                     : "ok",
                                            words, duration);
    const char *level = ok ? "info" : result->outcome->kind == OUTCOME_ERROR ? "error" : "warn";
    return journal_workflow(job->db, job->id, number, node, level, text, error);
}

/* A finding may be triaged again, but is announced only if the state had `known` without it. */
static bool record_finding(const LockedJob *job, const FinishedStep *result, int known,
                           GError **error)
{
    const char *id = json_get_text(json_get(result->outcome->facts, "finding"), "id");
    const Json *finding = result->node == NODE_TRIAGE ? crashes_finding(job->state, id) : NULL;
    if (!finding)
        return true;
    g_autoptr(Json) data = json_object();
    if (!projects_note_finding(job, finding, data, error))
        return false;
    json_set_text(data, "job_id", job->id);
    json_set(data, "finding", json_copy(finding));
    return json_length(job->state->findings) == known ||
           journal_event(job->db, job->task_id, "finding.created", data, error);
}

static bool announce_patch(const LockedJob *job, const FinishedStep *result, GError **error)
{
    const Json *patch = json_get(result->outcome->facts, "patch");
    if (!patch || result->outcome->kind != OUTCOME_OK)
        return true;
    g_autoptr(Json) data = json_object();
    json_set_text(data, "job_id", job->id);
    json_set_text(data, "finding_id", json_get_text(result->input, "finding"));
    json_set(data, "patch", json_copy(patch));
    return journal_event(job->db, job->task_id, "patch.verified", data, error);
}

static bool keep_memory(const LockedJob *job, const Json *facts, GError **error)
{
    if (!json_get(facts, "memory"))
        return true;
    return db_run(job->db, error,
                  "INSERT INTO memories VALUES (%s, %p) "
                  "ON CONFLICT (source) DO UPDATE SET notes = excluded.notes",
                  job_situation(job).spec.source, json_get(facts, "memory"));
}

bool job_finish_step(LockedJob *job, Json *step, FinishedStep *result, GError **error)
{
    charge(job, job->now);
    g_autoptr(Json) closed = json_detach(job->open, step);
    int number = json_get_int(closed, "number");
    int findings = json_length(job->state->findings);
    result->input = json_get(closed, "input");
    result->job_began_at = job->now - json_get_number(job->row, "spent_sec");

    g_auto(Decision) decision = {0};
    Situation situation = job_situation(job);
    router_route(&situation, result, &decision);
    if (result->node == NODE_INIT && result->outcome->kind == OUTCOME_OK &&
        !db_run(job->db, error, "DELETE FROM credentials WHERE job_id = %s", job->id))
        return false;
    return db_run(job->db, error,
                  "UPDATE steps SET status = 'done', outcome = %s, message = %s, folder = %s, "
                  "  finished_at = unix_now(), lease_until = NULL "
                  "WHERE job_id = %s AND number = %d",
                  outcome_name(result->outcome->kind), result->outcome->message, result->folder,
                  job->id, number) &&
           log_outcome(job, number, result, error) &&
           record_finding(job, result, findings, error) && announce_patch(job, result, error) &&
           keep_memory(job, result->outcome->facts, error) &&
           job_apply(job, closed, &decision, error);
}

bool job_requeue_step(LockedJob *job, Json *step, bool lost, GError **error)
{
    const char *name = json_get_text(step, "node");
    int number = json_get_int(step, "number");
    if (json_get_bool(step, "halted")) {
        Outcome outcome = {OUTCOME_CANCELLED, .message = "cancelled"};
        FinishedStep result = {.outcome = &outcome, .folder = ""};
        return node_parse(name, &result.node, error) && job_finish_step(job, step, &result, error);
    }

    charge(job, lost ? json_get_number(step, "seen_at") : job->now);
    json_set_text(step, "status", "pending");
    g_autofree char *line = g_strdup_printf("step %d (%s) is queued again: its worker %s", number,
                                            name, lost ? "stopped answering" : "handed it back");
    return db_run(job->db, error,
                  "UPDATE steps SET status = 'pending', losses = losses + %d, progress = NULL, "
                  "  announced_at = unix_now(), lease_until = NULL "
                  "WHERE job_id = %s AND number = %d",
                  lost, job->id, number) &&
           journal_announce(job->db, job->id, number, name, error) &&
           journal_log(job->db, job->id, lost ? "warn" : "info", "job", line, error);
}

/* The input's `approval` is {digest, path, diff, reason}. */
static bool request_approval(const LockedJob *job, int step, const Json *input, GError **error)
{
    const Json *request = json_get(input, "approval");
    g_autofree char *id = text_random_id();
    const char *path = json_get_text(request, "path");
    g_autoptr(Json) data = json_object();
    json_set_text(data, "job_id", job->id);
    json_set_text(data, "approval_id", id);
    json_set_text(data, "path", path);
    g_autofree char *line =
        g_strdup_printf("a change to %s waits for `sherpa approve %s` or `sherpa deny`", path, id);
    return db_run(job->db, error,
                  "INSERT INTO approvals (id, job_id, step, digest, path, diff, reason, finding) "
                  "VALUES (%s, %s, %d, %s, %s, %s, %s, %s)",
                  id, job->id, step, json_get_text(request, "digest"), path,
                  json_get_text(request, "diff"), json_get_text(request, "reason"),
                  json_get_text(input, "finding")) &&
           journal_event(job->db, job->task_id, "approval.requested", data, error) &&
           journal_log(job->db, job->id, "warn", "job", line, error);
}

/* A step that is dropped takes its question with it. */
static bool withdraw_approval(const LockedJob *job, int step, GError **error)
{
    return db_run(job->db, error,
                  "UPDATE approvals SET status = 'denied', withdrawn = true, "
                  "  decided_at = unix_now() "
                  "WHERE job_id = %s AND step = %d AND status = 'pending'",
                  job->id, step);
}

/* Drops the steps that wait, and the running ones too if asked. A resume makes up for them. */
static bool drop_steps(LockedJob *job, bool running_too, GError **error)
{
    g_autoptr(Json) before = g_steal_pointer(&job->open);
    job->open = json_array();
    json_each (step, before) {
        Node node = NODE_INIT;
        if (has_status(step, "running") && !running_too) {
            json_append(job->open, json_copy(step));
            continue;
        }
        if (!node_parse(json_get_text(step, "node"), &node, error) ||
            !withdraw_approval(job, json_get_int(step, "number"), error) ||
            !db_run(job->db, error,
                    "UPDATE steps SET status = 'dropped', finished_at = unix_now(), "
                    "  lease_until = NULL WHERE job_id = %s AND number = %d",
                    job->id, json_get_int(step, "number")))
            return false;
        checkpoint_interrupt(job->state, node, json_get(step, "input"));
    }
    return true;
}

static bool start_step(LockedJob *job, const Json *next, GError **error)
{
    json_add_number(job->row, "last_step", 1);
    int number = json_get_int(job->row, "last_step");
    const char *node = json_get_text(next, "node");
    const Json *approval = json_get(json_get(next, "input"), "approval");
    return db_run(job->db, error,
                  "INSERT INTO steps (job_id, number, task_id, node, input, turn, held) "
                  "VALUES (%s, %d, %s, %s, %p, next_turn(%s, %s), %d)",
                  job->id, number, job->task_id, node, json_get(next, "input"), job->task_id, node,
                  approval != NULL) &&
           (approval ? request_approval(job, number, json_get(next, "input"), error)
                     : journal_announce(job->db, job->id, number, node, error));
}

static bool record_decision(const LockedJob *job, const Json *step, const Decision *decision,
                            GError **error)
{
    g_autoptr(Json) data = json_object();
    json_set_text(data, "job_id", job->id);
    json_set_number(data, "step", json_get_int(step, "number"));
    json_set_text(data, "from", json_get_text(step, "node"));
    Json *to = json_set(data, "to", json_array());
    json_each (next, decision->next)
        json_append(to, json_copy(json_get(next, "node")));
    json_set_text(data, "reason", decision->reason);
    return db_run(job->db, error,
                  "INSERT INTO decisions (job_id, step, from_node, to_nodes, reason) "
                  "VALUES (%s, nullif(%d, 0), %s, %p, %s)",
                  job->id, json_get_int(step, "number"), json_get_text(step, "node"), to,
                  decision->reason) &&
           journal_event(job->db, job->task_id, "step.routed", data, error);
}

static bool end_job(LockedJob *job, const Json *step, GError **error)
{
    const char *failure = state_has_failed(job->state) ? job->state->failure.message : NULL;
    bool resumed = job->status == STATUS_RESUMING && !json_get_bool(job->row, "cancel_requested");
    job->status = failure ? (resumed ? STATUS_RESUME_FAILED : STATUS_ERROR)
                          : (resumed ? STATUS_RESUMED : STATUS_SUCCESS);
    json_set_text(job->row, "error", failure);
    return journal_workflow(job->db, job->id, json_get_int(step, "number"),
                            json_get_text(step, "node"), failure ? "error" : "info",
                            failure ? "workflow end status=error" : "workflow end status=ok",
                            error);
}

/* The summary follows when the last running step has answered, or at once if none runs. */
static bool halt_steps(LockedJob *job, GError **error)
{
    if (!drop_steps(job, false, error))
        return false;
    json_each (step, job->open)
        json_set_bool(step, "halted", true);
    if (json_length(job->open) > 0)
        return db_run(job->db, error,
                      "UPDATE steps SET halted = true WHERE job_id = %s AND status = 'running'",
                      job->id);
    g_auto(Decision) decision = {0};
    Situation situation = job_situation(job);
    router_advance(&situation, &decision);
    return job_apply(job, NULL, &decision, error);
}

bool job_apply(LockedJob *job, const Json *step, const Decision *decision, GError **error)
{
    json_each (next, decision->next) {
        if (!start_step(job, next, error))
            return false;
    }
    return record_decision(job, step, decision, error) &&
           (!decision->halt || halt_steps(job, error)) &&
           (!decision->ends_job || end_job(job, step, error));
}

bool job_suspend(LockedJob *job, const char *why, GError **error)
{
    json_each (step, job->open)
        charge(job, json_get_number(step, "seen_at"));
    job->status = STATUS_RECOVERABLE;
    json_set_text(job->row, "error", why);
    Decision nowhere = {.reason = why};
    return record_decision(job, NULL, &nowhere, error) && drop_steps(job, true, error) &&
           journal_log(job->db, job->id, "error", "job", why, error);
}

bool job_renew(LockedJob *job, GError **error)
{
    json_each (step, job->open)
        charge(job, json_get_number(step, "seen_at"));
    /* The budget does not pay twice for the same steps. */
    json_add_number(job->row, "earlier_sec",
                    fmin(renewal_sec(job->state), job_situation(job).spent_sec));
    if (!drop_steps(job, true, error))
        return false;
    g_auto(Decision) decision = {0};
    Situation situation = job_situation(job);
    router_renew(&situation, &decision);
    return job_apply(job, NULL, &decision, error);
}

static bool announce_end(const LockedJob *job, GError **error)
{
    g_autoptr(Json) data = json_object();
    json_set_text(data, "job_id", job->id);
    json_set_text(data, "status", status_name(job->status));
    json_set_text(data, "error", json_get_text(job->row, "error"));
    if (!projects_conclude(job, error) ||
        !journal_event(job->db, job->task_id, "job.finished", data, error))
        return false;

    g_autoptr(Json) ended =
        db_rows(job->db, error,
                "UPDATE tasks t SET finished_at = unix_now() WHERE id = %s "
                "  AND NOT EXISTS (SELECT FROM jobs WHERE task_id = t.id AND finished_at IS NULL) "
                "RETURNING CASE WHEN EXISTS (SELECT FROM jobs WHERE task_id = t.id "
                "    AND status IN ('error', 'resume_failed')) THEN 'error' ELSE 'success' END "
                "  AS status",
                job->task_id);
    if (!ended || !json_first(ended))
        return ended != NULL;
    return journal_event(job->db, job->task_id, "task.finished", json_first(ended), error);
}

/* A claim that came while we held a ready step has passed over it, and must be called back. */
static bool recall_workers(const LockedJob *job, GError **error)
{
    json_each (step, job->open) {
        if (has_status(step, "ready") &&
            !db_run(job->db, error, "SELECT pg_notify('" CHANNEL_READY "', %s)",
                    json_get_text(step, "node")))
            return false;
    }
    return true;
}

bool job_save(LockedJob *job, GError **error)
{
    const Json *row = job->row;
    g_autoptr(Json) state = state_write(job->state);
    bool was_final = status_is_final(status_named(json_get_text(row, "status")));
    bool is_final = status_is_final(job->status);
    if (!db_run(job->db, error,
                "UPDATE jobs SET status = %s, spec = %p, state = %p, last_step = %d, "
                "  error = nullif(%s, ''), cancel_requested = %d, resume_attempts = %d, "
                "  resume_error_code = nullif(%s, ''), resume_from_step = %s, "
                "  last_resume_reason = %s, spent_sec = %f, earlier_sec = %f, charged_until = %f, "
                "  updated_at = unix_now(), "
                "  finished_at = CASE WHEN %d THEN coalesce(finished_at, unix_now()) END "
                "WHERE id = %s",
                status_name(job->status), json_get(row, "spec"), state,
                json_get_int(row, "last_step"), json_get_text(row, "error"),
                json_get_bool(row, "cancel_requested"), json_get_int(row, "resume_attempts"),
                json_get_text(row, "resume_error_code"), json_get_text(row, "resume_from_step"),
                json_get_text(row, "last_resume_reason"), json_get_number(row, "spent_sec"),
                json_get_number(row, "earlier_sec"), json_get_number(row, "charged_until"),
                is_final, job->id))
        return false;
    if (was_final && !is_final)
        return db_run(job->db, error, "UPDATE tasks SET finished_at = NULL WHERE id = %s",
                      job->task_id);
    return is_final && !was_final ? announce_end(job, error) : recall_workers(job, error);
}
