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
} Recruit;

typedef struct Crew Crew;

Crew *crew_new(void);
/* Stops every member, and waits for it. */
void crew_free(Crew *crew);

MUST_CHECK bool crew_start(Crew *crew, const Recruit *recruit, GError **error);

/* Restarts the dead. Fails, with the end of its log, for a member that keeps dying. */
MUST_CHECK bool crew_tend(Crew *crew, GError **error);

/* Runs a program to its end. If that is bad, the error quotes the end of its log. */
MUST_CHECK bool crew_run_once(const Recruit *recruit, GError **error);
