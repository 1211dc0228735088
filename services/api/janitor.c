#include "api/janitor.h"

#include "api/log_files.h"
#include "api/submit.h"
#include "api/webhook.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/approvals.h"
#include "store/projects.h"
#include "store/steps.h"
#include "store/tasks.h"
#include "store/views.h"
#include "workspace/disposal.h"

#include <math.h>

#define TICK_SEC 0.25
#define TICKS_PER_SWEEP 4
#define SLOW_PAUSE_SEC 1.0
/* An announcement is taken for lost when it has gone unheard for this many leases. */
#define OVERDUE_LEASES 2

static bool gauge_queue(Service *service, GError **error)
{
    g_autoptr(Json) rows = views_queue(service->store, error);
    for (Node node = 0; rows && node < NODE_COUNT; node++) {
        for (const char *const *status = STRINGS("pending", "ready", "running"); *status;
             status++) {
            double count = 0;
            json_each (row, rows) {
                if (g_str_equal(json_get_text(row, "node"), node_name(node)) &&
                    g_str_equal(json_get_text(row, "status"), *status))
                    count = json_get_number(row, "count");
            }
            g_autofree char *labels =
                g_strdup_printf("node=\"%s\",status=\"%s\"", node_name(node), *status);
            metrics_set(service->metrics, METRIC_STEPS_OPEN, labels, count);
        }
    }
    return rows != NULL;
}

/* The key makes one task of it, whichever replicas come upon it and wherever one of them dies. */
static bool start_scheduled(Store *store, GError **error)
{
    g_autoptr(Json) due = projects_due(store, error);
    json_each (project, due) {
        const char *id = json_get_text(project, "id");
        g_autofree char *key =
            g_strdup_printf("schedule %s %s", id, json_get_text(project, "due_at"));
        g_autoptr(GError) cause = NULL;
        g_autofree char *task = submit_job(store, json_get(project, "request"), key, &cause);
        if (!task && !submit_was_refused(cause))
            return fail_with(error, &cause);
        if (!task)
            log_warn("the scheduled job of the project %s is refused: %s", id, cause->message);
        if (!projects_postpone(store, project, error))
            return false;
    }
    return due != NULL;
}

static bool sweep(Service *service, bool leases_are_telling, bool workers_are_listed,
                  GError **error)
{
    int requeued = 0;
    int announced = 0;
    bool swept = gauge_queue(service, error) &&
                 approvals_expire(service->store, service->config->approval_timeout_sec, error) &&
                 (!leases_are_telling || steps_requeue_expired(service->store, &requeued, error)) &&
                 (!workers_are_listed || steps_give_up_recordings(service->store, error)) &&
                 steps_announce_overdue(service->store, OVERDUE_LEASES * service->config->lease_sec,
                                        &announced, error);
    metrics_add(service->metrics, METRIC_STEP_RETRIES, "", requeued);
    metrics_add(service->metrics, METRIC_STEPS_REANNOUNCED, "", announced);
    return swept;
}

static bool remove_files(const Service *service, const Json *job, GError **error)
{
    const char *id = json_get_text(job, "job_id");
    g_autoptr(Folder) output = folder_open(service->config->output_dir, error);
    return output && disposal_remove_job(output, json_get_text(job, "folder"), error) &&
           log_files_remove(service->config->job_log_dir, id, error) &&
           tasks_settle_discarded(service->store, id, error);
}

static bool forget_old_tasks(Service *service, GError **error)
{
    if (!tasks_forget_old(service->store, service->config->retention_days, error))
        return false;
    /* Jobs whose files cannot be removed come round again, and must not keep it here for ever. */
    double deadline = clock_monotonic() + service->config->lease_sec;
    for (int taken = 0; !stop_requested(&service->stop) && clock_monotonic() < deadline; taken++) {
        g_autoptr(Json) jobs = tasks_take_discarded(service->store, error);
        if (!json_first(jobs))
            return jobs && (taken == 0 || projects_forget_empty(service->store, error));
        g_autoptr(GError) cause = NULL;
        if (!remove_files(service, json_first(jobs), &cause))
            log_warn("a forgotten job's files are left for another try: %s", cause->message);
    }
    return true;
}

/* Removing a large folder or looking up a name takes long, and must not keep a lost step waiting.
 */
static void *do_slow_work(void *context)
{
    Service *service = context;
    Trouble retention = {0};
    Trouble schedules = {0};
    do {
        g_autoptr(GError) error = NULL;
        log_trouble(&retention, "retention", forget_old_tasks(service, &error) ? NULL : error);
        g_clear_error(&error);
        log_trouble(&schedules, "schedules",
                    start_scheduled(service->store, &error) ? NULL : error);
    } while (service_wait(service, SLOW_PAUSE_SEC));
    return NULL;
}

void janitor_run(Service *service)
{
    GThread *slow = g_thread_new("slow work", do_slow_work, service);
    GThread *webhook = g_thread_new("webhook", webhook_run, service);
    g_autoptr(LogFiles) log_files = log_files_new(service->store);
    Trouble sweeping = {0};
    Trouble filing = {0};
    double outage_at = -INFINITY;
    double began_at = clock_monotonic();
    unsigned tick = 0;
    do {
        g_autoptr(GError) error = NULL;
        log_trouble(&filing, "writing log files", log_files_sync(log_files, &error) ? NULL : error);
        g_clear_error(&error);
        if (tick++ % TICKS_PER_SWEEP != 0)
            continue;

        /* While the database was away no worker could renew, so each gets a lease's time to. */
        bool leases_are_telling = clock_monotonic() > outage_at + service->config->lease_sec;
        /* Likewise to list itself, when all the services start together. */
        bool workers_are_listed =
            leases_are_telling && clock_monotonic() > began_at + service->config->lease_sec;
        if (!sweep(service, leases_are_telling, workers_are_listed, &error) &&
            !store_answers(service->store, NULL))
            outage_at = clock_monotonic();
        log_trouble(&sweeping, "upkeep", error);
    } while (service_wait(service, TICK_SEC));
    g_thread_join(slow);
    g_thread_join(webhook);
}
