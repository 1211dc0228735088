/*
 * Copies of the jobs' logs as files, in SHERPA_WEB_JOB_LOG_DIR.
 *
 * Replicas may share the folder: whichever holds its lock writes. A writer begins a job's files
 * afresh when it first meets the job, so a takeover neither repeats nor drops a line.
 */
#pragma once

#include "store/store.h"

typedef struct LogFiles LogFiles;

LogFiles *log_files_new(Store *store);
void log_files_free(LogFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFiles, log_files_free)

/* Writes what the logs have gained. Does nothing if no folder is set. */
MUST_CHECK bool log_files_sync(LogFiles *files, GError **error);

/* Removes a job's files from the folder `path`, which may be "". */
MUST_CHECK bool log_files_remove(const char *path, const char *job_id, GError **error);

/* {dir, exists, size_bytes} */
Json *log_files_describe(const char *path);
