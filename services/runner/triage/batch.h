/*
 * Runs many inputs in one process, up to the first that crashes.
 *
 * Starting a sanitized process costs a thousand times what an input does, and naming its frames
 * more again. So experiments share processes, and crashes are compared by their bare addresses.
 */
#pragma once

#include "runner/triage/replay.h"

/* Declare it as: g_auto(Batch) batch = {0}; */
typedef struct {
    const Fuzzer *fuzzer;
    Folder *inputs;
    Sandbox *sandbox;
    double deadline;    /* on clock_monotonic */
    const char *ending; /* that each input gets */
    const char *trace;  /* the level of the harness's trace, or NULL for none */
    GError *error;      /* the first; no run follows it */

    /* Of the latest run. */
    GStrv outputs; /* one for each input that began */
    char *print;   /* of the last one's crash, or NULL */
    bool was_stopped;
} Batch;

/* Whatever goes wrong here or in a run costs only experiments. */
void batch_open(Batch *batch, const Step *step, const Fuzzer *fuzzer, double seconds);

/* Runs an array of GBytes for at most `seconds`. Gives how many began: 0 if there is no time. */
guint batch_run(Batch *batch, const GPtrArray *inputs, double seconds);

/* False only if the job was cancelled. */
MUST_CHECK bool batch_finish(Batch *batch, GError **error);

void batch_clear(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)
