/*
 * A job inside the transaction that changes it. This is the only way that a job's state, status or
 * set of steps changes: lock, decide, commit. It is internal to the store.
 *
 * Two runs that end together would each see the other still open, and neither would start the next
 * step. Holding the job's row from reading the open steps until the commit prevents that.
 */
#pragma once

#include "store/status.h"
#include "store/store.h"
#include "workflow/router.h"

/* Declare it as: g_auto(LockedJob) job = {0}; */
typedef struct {
    Db *db;
    const char *id;
    const char *task_id;
    Json *row;       /* the job's columns, as job_save will write them */
    JobState *state; /* which it writes in place of that column */
    Json *open;      /* the rows of its open steps */
    JobStatus status;
    double now;
} LockedJob;

/* Locks the task, the job and its open steps. Fails with FAULT_NOT_FOUND for an unknown id. */
MUST_CHECK bool job_lock(Db *db, const char *id, LockedJob *job, GError **error);

void locked_job_clear(LockedJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LockedJob, locked_job_clear)

Situation job_situation(const LockedJob *job);

/* The open step that is running as this attempt, or NULL: the fence that every write passes. */
Json *job_running_attempt(const LockedJob *job, int number, int attempt);

/* Records an open step as done, and routes on from it. Frees `step`. */
MUST_CHECK bool job_finish_step(LockedJob *job, Json *step, FinishedStep *result, GError **error);

/* Puts a running step back in the queue; one that was halted is finished as cancelled. */
MUST_CHECK bool job_requeue_step(LockedJob *job, Json *step, bool lost, GError **error);

/* Stores and announces a decision. `step` is the row of the step that led to it, or NULL. */
MUST_CHECK bool job_apply(LockedJob *job, const Json *step, const Decision *decision,
                          GError **error);

/* Drops every step, and leaves the job waiting for a resume. */
MUST_CHECK bool job_suspend(LockedJob *job, const char *why, GError **error);

/* Drops every step, and starts those of workflow/renewal.h. */
MUST_CHECK bool job_renew(LockedJob *job, GError **error);

/* Writes the row, and the events that follow from a change of its status. */
MUST_CHECK bool job_save(LockedJob *job, GError **error);
