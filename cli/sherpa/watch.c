#include "sherpa/watch.h"

#include "base/clock.h"
#include "sherpa/screen.h"
#include "sherpa/signals.h"
#include "store/status.h"

#define POLL_SEC 0.1
/* How long jobs may take to stop. They are resumable whether they do or not. */
#define STOP_PATIENCE_SEC 10.0
#define OUTAGE_PATIENCE_SEC 120.0

static bool is_active(const Json *job)
{
    return status_is_active(status_named(json_get_text(job, "status")));
}

static bool any_is_active(const Json *jobs)
{
    json_each (job, jobs) {
        if (is_active(job))
            return true;
    }
    return false;
}

typedef struct {
    const Watch *watch;
    Screen *screen;
    Json *jobs;
    Json *cursors; /* by job id, the last log line shown */
    bool owes_cancel;
} Watcher;

static bool show_log(Watcher *watcher, const Json *job, GError **error)
{
    const Watch *watch = watcher->watch;
    const char *id = json_get_text(job, "job_id");
    int count = WATCH_LOG_PAGE;
    while (count == WATCH_LOG_PAGE) {
        double after = MAX(json_get_number(watcher->cursors, id), watch->after);
        if (after >= json_get_number(job, "last_line"))
            break;
        g_autoptr(Json) lines = watch->log(watch->context, job, after, error);
        if (!lines)
            return false;
        count = json_length(lines);
        json_each (line, lines) {
            screen_log(watcher->screen, json_length(watcher->jobs) > 1 ? job : NULL, line);
            json_set_number(watcher->cursors, id, json_get_number(line, "id"));
        }
    }
    return true;
}

static bool look(Watcher *watcher, GError **error)
{
    const Watch *watch = watcher->watch;
    Json *jobs = watch->progress(watch->context, error);
    if (!jobs)
        return false;
    json_free(watcher->jobs);
    watcher->jobs = jobs;
    if (watcher->owes_cancel && any_is_active(jobs) && !watch->cancel(watch->context, jobs, error))
        return false;
    watcher->owes_cancel = false;
    json_each (job, jobs) {
        if (!show_log(watcher, job, error))
            return false;
    }
    screen_status(watcher->screen, jobs);
    return true;
}

static bool follow(Watcher *watcher, bool *interrupted, GError **error)
{
    double give_up_at = G_MAXDOUBLE;
    double answered_at = clock_monotonic();
    for (double pause = 0; clock_monotonic() < give_up_at; pause = POLL_SEC) {
        if (signals_wait(pause)) {
            if (*interrupted && watcher->jobs)
                break;
            *interrupted = watcher->owes_cancel = true;
            give_up_at = clock_monotonic() + STOP_PATIENCE_SEC;
        }
        g_autoptr(GError) cause = NULL;
        if (look(watcher, &cause))
            answered_at = clock_monotonic();
        else if (!fault_is(cause, FAULT_UNAVAILABLE) ||
                 clock_monotonic() - answered_at > OUTAGE_PATIENCE_SEC)
            return fail_with(error, &cause);
        if (!cause && !any_is_active(watcher->jobs))
            break;
    }
    return !watcher->owes_cancel ||
           fail(error, FAULT_CANCELLED, "interrupted before the jobs could be told to stop");
}

Json *watch_jobs(const Watch *watch, bool *interrupted, GError **error)
{
    g_autoptr(Screen) screen = screen_new();
    g_autoptr(Json) cursors = json_object();
    Watcher watcher = {watch, screen, .cursors = cursors};
    if (!follow(&watcher, interrupted, error))
        g_clear_pointer(&watcher.jobs, json_free);
    return watcher.jobs;
}
