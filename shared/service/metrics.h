/* Counters, gauges and histograms in Prometheus's text format. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    METRIC_STEPS_OPEN,
    METRIC_STEPS_RUNNING,
    METRIC_STEPS_FINISHED,
    METRIC_STEP_SECONDS,
    METRIC_STEP_RETRIES,
    METRIC_STEPS_REANNOUNCED,
    METRIC_MESSAGES_PUBLISHED,
    METRIC_SLOTS,
    METRIC_COUNT
} Metric;

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);

/* `labels` is empty, or such as `node="run"`. Its values are Sherpa's own words, never a user's. */
void metrics_add(Metrics *metrics, Metric metric, const char *labels, double amount);
void metrics_set(Metrics *metrics, Metric metric, const char *labels, double value);
void metrics_observe(Metrics *metrics, Metric metric, const char *labels, double value);

char *metrics_render(Metrics *metrics);
