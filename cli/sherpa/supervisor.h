/* Child processes that are restarted when they die, and that end with their parent. */
#pragma once

#include "base/process.h"

typedef struct {
    const char *name;
    const char *log_path; /* where its stdout and stderr are added */
    /* Its lists are copied. Its descriptors must stay open, and its `prepare` must be NULL. */
    ProcessSpec process;
    int stop_signal;
    /* Children of the highest rank are stopped first, and together. */
    int rank;
    double startup_sec; /* how long it may take to find that it cannot run; 0 for a moment */
    bool interruptible; /* Ctrl-C kills it, and fails supervisor_run_once with FAULT_CANCELLED */
} ChildSpec;

typedef struct Supervisor Supervisor;

Supervisor *supervisor_new(void);
/* Stops every child, and waits for it. */
void supervisor_free(Supervisor *supervisor);

MUST_CHECK bool supervisor_start(Supervisor *supervisor, const ChildSpec *spec, GError **error);

/* Restarts the dead. Fails, with the end of its log, for a child that keeps dying. */
MUST_CHECK bool supervisor_tend(Supervisor *supervisor, GError **error);

/* From now on, says on stderr when a child has died. */
void supervisor_report_deaths(Supervisor *supervisor);

/* Runs a program to its end. If that is bad, the error quotes the end of its log. */
MUST_CHECK bool supervisor_run_once(const ChildSpec *spec, GError **error);
