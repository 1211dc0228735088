/*
 * What ties an output folder to its job: .sherpa/job.json. Its paths are relative, so the folder
 * can be moved, together with its siblings if one command started several jobs.
 */
#pragma once

#include "store/jobs.h"

typedef struct {
    char *root;  /* the folder that job folders are relative to */
    char *state; /* the folder with the database */
    NewJob *job;
} JobFile;

/*
 * Makes the job's folder ready, and writes its file. overwrite.h says which folders it refuses.
 * `state` is relative to `root`.
 */
MUST_CHECK bool job_file_write(const char *root, const char *state, const NewJob *job,
                               GError **error);

/* The file as it is. Fails, with advice, for a folder that is not a job's. */
MUST_CHECK Json *job_file_load(const char *job_folder, GError **error);

/* Sets `cleaned` in what job_file_load gave, and writes that. */
MUST_CHECK bool job_file_mark_cleaned(const Folder *folder, Json *stored, GError **error);

/* For a resume, so it refuses a job that is cleaned. */
MUST_CHECK JobFile *job_file_read(const char *job_folder, GError **error);

void job_file_free(JobFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobFile, job_file_free)
