/* Tasks as wholes: admitting one exactly once, reading them back, and forgetting old ones. */
#pragma once

#include "store/jobs.h"

/* A name under which a submission may come again. */
typedef struct {
    const char *name; /* NULL ends a list */
    const char *digest;
    double valid_sec;
} Receipt;

/*
 * Sets *task_id to the task that one of the receipts was issued for, or to NULL. A name that came
 * with another digest fails with FAULT_CONFLICT.
 */
MUST_CHECK bool tasks_recall(Store *store, const Receipt *receipts, char **task_id, GError **error);

/* Stores the task, unless a repeat of it got there first, and returns the id of whichever did. */
MUST_CHECK char *tasks_admit(Store *store, const NewTask *task, const Receipt *receipts,
                             GError **error);

/*
 * What an id names: `kind` ("task" or "fuzz"), `task_id`, `finished`, and `jobs[]`, which is the
 * job itself or the task's children, each with `job_id`, `status`, `folder` and `resume_attempts`.
 * Fails with FAULT_NOT_FOUND.
 */
MUST_CHECK Json *tasks_identify(Store *store, const char *id, GError **error);

/*
 * The task's columns, `statuses` (its children counted by status) and what the children add up to.
 * Fails with FAULT_NOT_FOUND.
 */
MUST_CHECK Json *tasks_overview(Store *store, const char *id, GError **error);

typedef struct {
    double before; /* the `position` of the first task that is too new */
    int limit;
    const char *status; /* NULL is any */
    const char *repo;   /* part of a job's source, in any letter case; NULL is any */
} TaskQuery;

/* Such overviews, newest first and without their `request`. */
MUST_CHECK Json *tasks_overviews(Store *store, TaskQuery query, GError **error);

/* The columns of a job or of a task's children, with the last `log_chars` of each one's log. */
MUST_CHECK Json *tasks_jobs(Store *store, const char *id, int log_chars, GError **error);

/* `statuses` of all jobs, the number of `tasks`, and the `active[]` jobs that began first. */
MUST_CHECK Json *tasks_census(Store *store, GError **error);

/* Deletes some of the tasks that ended over `days` ago, and lists their jobs as discarded. */
MUST_CHECK bool tasks_forget_old(Store *store, int days, GError **error);

/* The same for one task, at once. One that has not ended fails with FAULT_CONFLICT. */
MUST_CHECK bool tasks_forget(Store *store, const char *id, GError **error);

/*
 * A list of at most one discarded job, with its `job_id` and `folder`. It comes again after a
 * lease's time, unless tasks_settle_discarded says that its files are gone.
 */
MUST_CHECK Json *tasks_take_discarded(Store *store, GError **error);
MUST_CHECK bool tasks_settle_discarded(Store *store, const char *job_id, GError **error);
