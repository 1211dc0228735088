/* Follows jobs until they end, and shows how they get on. */
#pragma once

#include "base/json.h"

#define WATCH_LOG_PAGE 1000

/* Where the jobs are. A call that fails with FAULT_UNAVAILABLE is made again later. */
typedef struct {
    /* An array of jobs, as views_progress describes them. */
    Json *(*progress)(void *context, GError **error);
    /* Up to WATCH_LOG_PAGE lines of the job's log, as views_log describes them. */
    Json *(*log)(void *context, const Json *job, double after, GError **error);
    /* Asks all of those jobs to stop. */
    bool (*cancel)(void *context, const Json *jobs, GError **error);
    void *context;
    double after; /* the id of the last log line that need not be shown */
} Watch;

/*
 * Returns the jobs as they were last seen. The first Ctrl-C cancels them and waits for their
 * summaries, and a second one waits no longer. Fails if they could not be told to stop.
 * signals_hold must have been called.
 */
MUST_CHECK Json *watch_jobs(const Watch *watch, bool *interrupted, GError **error);
