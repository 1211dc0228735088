#include "api/janitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/steps.h"
#include "store/views.h"

#include <math.h>

#define ROUND_SEC 1.0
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
                 (!leases_are_telling || steps_requeue_expired(service->store, &requeued, error)) &&
                 steps_announce_overdue(service->store, OVERDUE_LEASES * service->config->lease_sec,
                                        &announced, error);
    metrics_add(service->metrics, METRIC_STEP_RETRIES, "", requeued);
    metrics_add(service->metrics, METRIC_STEPS_REANNOUNCED, "", announced);
    return swept;
}

void janitor_run(Service *service)
{
    Trouble trouble = {0};
    double outage_at = -INFINITY;
    do {
        /* While the database was away no worker could renew, so each gets a lease's time to. */
        bool leases_are_telling = clock_monotonic() > outage_at + service->config->lease_sec;
        g_autoptr(GError) error = NULL;
        if (!sweep(service, leases_are_telling, &error) && !store_answers(service->store, NULL))
            outage_at = clock_monotonic();
        log_trouble(&trouble, "upkeep", error);
    } while (service_wait(service, ROUND_SEC));
}
