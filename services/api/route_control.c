/* Stopping and resuming. For a task, each applies to every child that it can. */
#include "api/call.h"
#include "api/present.h"
#include "base/clock.h"
#include "request/request.h"
#include "store/tasks.h"

/* Most jobs stop within this, and the reply can then show how they ended. */
#define STOP_PATIENCE_SEC 3.0
#define POLL_SEC 0.05
#define MAX_RESUME_BYTES (64 << 10)

static bool is_task(const Json *subject)
{
    return g_str_equal(json_get_text(subject, "kind"), "task");
}

static const char *status_of(const Json *subject)
{
    const Json *jobs = json_get(subject, "jobs");
    if (!is_task(subject))
        return json_get_text(json_first(jobs), "status");
    g_autoptr(Json) statuses = json_object();
    json_each (job, jobs)
        json_add_number(statuses, json_get_text(job, "status"), 1);
    g_autoptr(Json) counts = present_counts(statuses);
    return status_name(present_task_status(counts));
}

/* `subject` is NULL for an unknown id. Takes `affected`, the ids of the jobs acted on, over. */
static Json *reply_for(const Call *call, const Json *subject, const char *reason, Json *affected)
{
    int attempts = 0;
    json_each (job, json_get(subject, "jobs"))
        attempts = MAX(attempts, json_get_int(job, "resume_attempts"));
    Json *reply = json_object();
    json_set_text(reply, "job_id", call->id);
    json_set_text(reply, "kind", subject ? json_get_text(subject, "kind") : "unknown");
    json_set_bool(reply, "accepted", json_length(affected) > 0);
    json_set_text(reply, "reason", reason);
    json_set_number(reply, "resume_attempts", attempts);
    json_set_text(reply, "status", subject ? status_of(subject) : "unknown");
    json_set(json_set(reply, "details", json_object()), "job_ids", affected);
    return reply;
}

typedef Json *Action(const Call *call, const Json *subject, const Json *changes, GError **error);

static Json *act(const Call *call, Action *action, const Json *changes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) subject = tasks_identify(call->store, call->id, &cause);
    if (subject)
        return action(call, subject, changes, error);
    if (fault_is(cause, FAULT_NOT_FOUND))
        return reply_for(call, NULL, "job_not_found", json_array());
    fail_with(error, &cause);
    return NULL;
}

static Json *stop(const Call *call, const Json *subject G_GNUC_UNUSED,
                  const Json *changes G_GNUC_UNUSED, GError **error)
{
    double deadline = clock_monotonic() + STOP_PATIENCE_SEC;
    g_autoptr(Json) stopped = jobs_cancel(call->store, call->id, error);
    if (!stopped)
        return NULL;
    for (;;) {
        g_autoptr(Json) now = tasks_identify(call->store, call->id, error);
        if (!now)
            return NULL;
        if (json_get_bool(now, "finished") || clock_monotonic() + 2 * POLL_SEC > deadline ||
            !stop_sleep(&call->api->service->stop, POLL_SEC)) {
            const char *reason = json_first(stopped) ? "stopped" : "already_completed";
            return reply_for(call, now, reason, g_steal_pointer(&stopped));
        }
    }
}

static const char *task_reason(const int answers[], int children)
{
    if (answers[RESUME_ACCEPTED] > 0)
        return resume_answer_name(RESUME_ACCEPTED);
    if (answers[RESUME_IN_PROGRESS] > 0)
        return resume_answer_name(RESUME_IN_PROGRESS);
    return answers[RESUME_COMPLETED] == children ? resume_answer_name(RESUME_COMPLETED)
                                                 : "no_resumable_children";
}

static Json *read_changes(const Call *call, GError **error)
{
    g_autoptr(GString) text = http_read_body(call->http, MAX_RESUME_BYTES, error);
    if (!text || text->len == 0)
        return text ? json_object() : NULL;
    g_autoptr(Json) body = json_parse(text->str, (gssize)text->len, error);
    return body ? request_read_resume(body, error) : NULL;
}

static Json *resume(const Call *call, const Json *subject, const Json *changes, GError **error)
{
    const Json *jobs = json_get(subject, "jobs");
    g_autoptr(Json) resumed = json_array();
    g_autofree ResumeAnswer *answers = g_new(ResumeAnswer, json_length(jobs));
    if (!jobs_resume_each(call->store, jobs, (ResumeOptions){changes}, answers, error))
        return NULL;
    int counts[RESUME_ANSWER_COUNT] = {0};
    const ResumeAnswer *answer = answers;
    json_each (job, jobs) {
        counts[*answer]++;
        if (*answer++ == RESUME_ACCEPTED)
            json_append(resumed, json_copy(json_get(job, "job_id")));
    }
    const char *reason =
        is_task(subject) ? task_reason(counts, json_length(jobs)) : resume_answer_name(*answers);
    g_autoptr(Json) now = tasks_identify(call->store, call->id, error);
    return now ? reply_for(call, now, reason, g_steal_pointer(&resumed)) : NULL;
}

Json *route_stop(Call *call, GError **error)
{
    return act(call, stop, NULL, error);
}

Json *route_resume(Call *call, GError **error)
{
    g_autoptr(Json) changes = read_changes(call, error);
    return changes ? act(call, resume, changes, error) : NULL;
}
