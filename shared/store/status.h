/* The statuses of a job, as clients see them. */
#pragma once

#include <stdbool.h>

typedef enum {
    STATUS_QUEUED,
    STATUS_RUNNING,
    STATUS_RESUMING,
    STATUS_RECOVERABLE, /* no step is open, and it waits for a resume */
    STATUS_SUCCESS,
    STATUS_RESUMED,
    STATUS_ERROR,
    STATUS_RESUME_FAILED,
    STATUS_COUNT
} JobStatus;

const char *status_name(JobStatus status);
/* A name that only a later Sherpa knows counts as "running". */
JobStatus status_named(const char *name);

/* Which of queued, running, success and error it counts as. */
JobStatus status_class(JobStatus status);

/* Whether the job has a step that is open. */
bool status_is_active(JobStatus status);
bool status_is_final(JobStatus status);
