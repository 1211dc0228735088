/* Reading jobs, for people and programs that watch them. */
#pragma once

#include "store/store.h"

/*
 * How each job of a task, or one job, is getting on: `job_id`, `task_id`, `status`, `repo`,
 * `folder`, `error`, `total_sec`, `spent_sec`, `findings[]`, and `steps[]` with the `number`,
 * `node`, `status`, `input` and `progress` of those that are open.
 */
MUST_CHECK Json *views_progress(Store *store, const char *id, GError **error);

/* Up to `limit` lines that follow the one with the id `after`: `id at level category line`. */
MUST_CHECK Json *views_log(Store *store, const char *job_id, double after, int limit,
                           GError **error);

/* The id of a job's last log line, or 0. */
MUST_CHECK bool views_last_log_id(Store *store, const char *job_id, double *id, GError **error);

/* One of those lines as a log file has it, with its newline. */
char *views_log_line(const Json *line);

/* `node`, `status` and `count` of the open steps. */
MUST_CHECK Json *views_queue(Store *store, GError **error);
