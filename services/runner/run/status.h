/* What one libFuzzer process has said about its progress. */
#pragma once

#include "base/fault.h"

/* Begins the lines of sherpa_build/runtime/survival.c. */
#define STATUS_MARK "==harness== "

/* It starts zeroed. */
typedef struct {
    bool executing; /* the harness has been called */
    bool seeded;    /* every seed has run, and mutation has begun */
    bool done;      /* its time is up, and all that remains is to exit */
    int edges_total;
    int seed_edges; /* those that the seeds reached */
    int edges;
    int features;
    int corpus_files;
    gint64 corpus_bytes;
    gint64 executions;
    int rss_mb;
    double cpu_sec;         /* from launch.sh, once the process has ended */
    double tallied_cpu_sec; /* so far, from a fuzzer that has survived a crash */
} FuzzerStatus;

/* Takes in one line of output. A line that is not libFuzzer's changes nothing and costs little. */
void status_read_line(FuzzerStatus *status, const char *line);
