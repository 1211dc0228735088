#include "api/janitor.h"

#include "api/log_files.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/approvals.h"
#include "store/steps.h"
#include "store/tasks.h"
#include "store/views.h"
#include "workspace/tree.h"

#include <math.h>

#define TICK_SEC 0.25
#define TICKS_PER_SWEEP 4
#define RETENTION_PAUSE_SEC 1.0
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

static bool sweep(Service *service, bool leases_are_telling, GError **error)
{
    int requeued = 0;
    int announced = 0;
    bool swept = gauge_queue(service, error) &&
                 approvals_expire(service->store, service->config->approval_timeout_sec, error) &&
                 (!leases_are_telling || steps_requeue_expired(service->store, &requeued, error)) &&
                 steps_announce_overdue(service->store, OVERDUE_LEASES * service->config->lease_sec,
                                        &announced, error);
    metrics_add(service->metrics, METRIC_STEP_RETRIES, "", requeued);
    metrics_add(service->metrics, METRIC_STEPS_REANNOUNCED, "", announced);
    return swept;
}

static bool forget_old_tasks(Service *service, GError **error)
{
    const Config *config = service->config;
    g_autoptr(Json) jobs = tasks_forget_old(service->store, config->retention_days, error);
    json_each (job, jobs) {
        g_autoptr(Folder) output = folder_open(config->output_dir, NULL);
        g_autoptr(GError) cause = NULL;
        if (output && !tree_remove(output, json_get_text(job, "folder"), &cause))
            log_warn("a job is forgotten, but its files are left: %s", cause->message);
        log_files_remove(config->job_log_dir, json_get_text(job, "job_id"));
    }
    return jobs != NULL;
}

/* Removing a large folder takes long, and must not keep a lost step waiting. */
static void *apply_retention(void *service)
{
    Trouble trouble = {0};
    do {
        g_autoptr(GError) error = NULL;
        log_trouble(&trouble, "retention", forget_old_tasks(service, &error) ? NULL : error);
    } while (service_wait(service, RETENTION_PAUSE_SEC));
    return NULL;
}

void janitor_run(Service *service)
{
    GThread *retention = g_thread_new("retention", apply_retention, service);
    g_autoptr(LogFiles) log_files = log_files_new(service->store);
    Trouble sweeping = {0};
    Trouble filing = {0};
    double outage_at = -INFINITY;
    unsigned tick = 0;
    do {
        g_autoptr(GError) error = NULL;
        log_trouble(&filing, "writing log files", log_files_sync(log_files, &error) ? NULL : error);
        g_clear_error(&error);
        if (tick++ % TICKS_PER_SWEEP != 0)
            continue;

        /* While the database was away no worker could renew, so each gets a lease's time to. */
        bool leases_are_telling = clock_monotonic() > outage_at + service->config->lease_sec;
        if (!sweep(service, leases_are_telling, &error) && !store_answers(service->store, NULL))
            outage_at = clock_monotonic();
        log_trouble(&sweeping, "upkeep", error);
    } while (service_wait(service, TICK_SEC));
    g_thread_join(retention);
}
