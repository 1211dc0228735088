/* Child processes that are restarted when they die, and that end with their parent. */
#pragma once

#include "base/process.h"

typedef struct {
    const char *name;
    const char *log_path; /* where its stdout and stderr are added */
    /* Its lists are copied. Its descriptors must stay open, and its `prepare` must be NULL. */
    ProcessSpec process;
    int stop_signal;
    /* Members of the highest rank are stopped first, and together. */
    int rank;
    double startup_sec; /* how long it may take to find that it cannot run; 0 for a moment */
    bool interruptible; /* Ctrl-C kills it, and fails crew_run_once with FAULT_CANCELLED */
} Recruit;

typedef struct Crew Crew;

Crew *crew_new(void);
/* Stops every member, and waits for it. */
void crew_free(Crew *crew);

MUST_CHECK bool crew_start(Crew *crew, const Recruit *recruit, GError **error);

/* Restarts the dead. Fails, with the end of its log, for a member that keeps dying. */
MUST_CHECK bool crew_tend(Crew *crew, GError **error);

/* From now on, says on stderr when a member has died. */
void crew_report_deaths(Crew *crew);

/* Runs a program to its end. If that is bad, the error quotes the end of its log. */
MUST_CHECK bool crew_run_once(const Recruit *recruit, GError **error);
