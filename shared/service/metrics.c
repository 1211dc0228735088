#include "service/metrics.h"

#include "base/lock.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[METRIC_COUNT] = {
    [METRIC_STEPS_OPEN] = {"sherpa_steps_open", "gauge",
                           "Unfinished steps of the whole installation, by node and status."},
    [METRIC_STEPS_RUNNING] = {"sherpa_worker_steps_running", "gauge",
                              "Steps that this worker is running."},
    [METRIC_STEPS_FINISHED] = {"sherpa_steps_finished_total", "counter",
                               "Steps that this worker has finished, by node and outcome."},
    [METRIC_STEP_SECONDS] = {"sherpa_step_seconds", "histogram", "How long steps ran, by node."},
    [METRIC_STEP_RETRIES] = {"sherpa_step_retries_total", "counter",
                             "Steps that were taken from a worker whose lease ran out."},
    [METRIC_STEPS_REANNOUNCED] = {"sherpa_steps_reannounced_total", "counter",
                                  "Steps that were announced again because none made them ready."},
    [METRIC_MESSAGES_PUBLISHED] = {"sherpa_messages_published_total", "counter",
                                   "Outbox rows that this relay has put on the bus."},
    [METRIC_SLOTS] = {"sherpa_worker_slots", "gauge", "Steps that this worker can run at a time."},
};

static const double bounds[] = {0.01, 0.1, 1, 10, 60, 300, 1800, 7200, INFINITY};

typedef struct {
    double value; /* of a histogram, the sum */
    double buckets[G_N_ELEMENTS(bounds)];
} Series;

struct Metrics {
    GMutex lock;
    GTree *series[METRIC_COUNT]; /* by their labels */
};

static int by_labels(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Metrics *metrics_new(void)
{
    Metrics *metrics = g_new0(Metrics, 1);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        metrics->series[metric] = g_tree_new_full(by_labels, NULL, g_free, g_free);
    return metrics;
}

void metrics_free(Metrics *metrics)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        g_tree_unref(metrics->series[metric]);
    g_free(metrics);
}

static Series *series_of(Metrics *metrics, Metric metric, const char *labels)
{
    Series *series = g_tree_lookup(metrics->series[metric], labels);
    if (!series)
        g_tree_insert(metrics->series[metric], g_strdup(labels), series = g_new0(Series, 1));
    return series;
}

void metrics_add(Metrics *metrics, Metric metric, const char *labels, double amount)
{
    WITH_LOCK(&metrics->lock);
    series_of(metrics, metric, labels)->value += amount;
}

void metrics_set(Metrics *metrics, Metric metric, const char *labels, double value)
{
    WITH_LOCK(&metrics->lock);
    series_of(metrics, metric, labels)->value = value;
}

void metrics_observe(Metrics *metrics, Metric metric, const char *labels, double value)
{
    WITH_LOCK(&metrics->lock);
    Series *series = series_of(metrics, metric, labels);
    series->value += value;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        series->buckets[i] += value <= bounds[i];
}

static void render_sample(GString *page, Metric metric, const char *suffix, const char *labels,
                          double value)
{
    g_string_append_printf(page, "%s%s%s%s%s %.15g\n", families[metric].name, suffix,
                           *labels ? "{" : "", labels, *labels ? "}" : "", value);
}

static void render_histogram(GString *page, Metric metric, const char *labels, const Series *series)
{
    const char *comma = *labels ? "," : "";
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        g_autofree char *bucket = isinf(bounds[i])
                                      ? g_strdup_printf("%s%sle=\"+Inf\"", labels, comma)
                                      : g_strdup_printf("%s%sle=\"%g\"", labels, comma, bounds[i]);
        render_sample(page, metric, "_bucket", bucket, series->buckets[i]);
    }
    render_sample(page, metric, "_sum", labels, series->value);
    render_sample(page, metric, "_count", labels, series->buckets[G_N_ELEMENTS(bounds) - 1]);
}

char *metrics_render(Metrics *metrics)
{
    WITH_LOCK(&metrics->lock);
    GString *page = g_string_new(NULL);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        GTreeNode *node = g_tree_node_first(metrics->series[metric]);
        if (node)
            g_string_append_printf(page, "# HELP %s %s\n# TYPE %s %s\n", families[metric].name,
                                   families[metric].help, families[metric].name,
                                   families[metric].type);
        for (; node; node = g_tree_node_next(node)) {
            const Series *series = g_tree_node_value(node);
            if (g_str_equal(families[metric].type, "histogram"))
                render_histogram(page, metric, g_tree_node_key(node), series);
            else
                render_sample(page, metric, "", g_tree_node_key(node), series->value);
        }
    }
    return g_string_free(page, false);
}
