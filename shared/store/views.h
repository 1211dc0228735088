/* Reading jobs, for people and programs that watch them. */
#pragma once

#include "store/store.h"

/*
 * How each job of a task, or one job, is getting on: `job_id`, `task_id`, `status`, `repo`,
 * `folder`, `error`, `total_sec`, `spent_sec`, `findings[]`, `coverage`, `summary_failed`, what
 * conclusion_describe sets, its log's `last_line` id, and `steps[]` with the `number`, `node`,
 * `status`, `input` and `progress` of those that are open.
 */
MUST_CHECK Json *views_progress(Store *store, const char *id, GError **error);

typedef struct {
    double after; /* the id of the last line that is not wanted */
    int limit;
    const char *level; /* NULL is any */
    const char *category;
} LogQuery;

/* Lines of a job's log, or of all the logs of a task: `id job_id at level category line`. */
MUST_CHECK Json *views_log(Store *store, const char *id, LogQuery query, GError **error);

/* `job_id` and `last_line` id of each job that has begun and did not end before `since`. */
MUST_CHECK Json *views_growing_logs(Store *store, double since, GError **error);

/* The id of a job's last log line, or 0. */
MUST_CHECK bool views_last_log_id(Store *store, const char *job_id, double *id, GError **error);

/* One of those lines as a log file has it, with its newline. */
char *views_log_line(const Json *line);

/* `node`, `status` and `count` of the open steps. */
MUST_CHECK Json *views_queue(Store *store, GError **error);

/* The task's events that follow the one with the sequence number `after`, each as `event`. */
MUST_CHECK Json *views_events(Store *store, const char *task_id, double after, int limit,
                              GError **error);
