/* What users do to tasks and jobs. An unknown id fails with FAULT_NOT_FOUND. */
#pragma once

#include "store/store.h"
#include "workflow/state.h"
#include "workspace/folder.h"

typedef struct {
    char *id;
    char *folder;      /* a relative one lies in SHERPA_OUTPUT_DIR, and moves with it */
    char *credentials; /* "user:password" for Git, or NULL */
    Json *request;     /* as the client gave it, without credentials */
    Json *spec;
    double spent_sec; /* what getting ready has already cost of the budget */
} NewJob;

void new_job_free(NewJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NewJob, new_job_free)

typedef struct {
    const char *id;
    const char *key; /* the submitter's name for it, or NULL */
    const Json *request;
    const GPtrArray *jobs; /* of NewJob */
} NewTask;

/* Stores the task and announces each job's first step, in the caller's transaction. */
MUST_CHECK bool jobs_submit(Db *db, const NewTask *task, GError **error);

/* The output folder of a job, from what is stored. */
char *jobs_folder(const Config *config, const char *stored);

#define JOBS_FILES_ARE_GONE                                                                  \
    "the job's working files are gone from its output folder. Put them back and resume, or " \
    "submit the repository again."

/* Whether `output`, which may be NULL, has the folders that the job's next steps may read. */
bool jobs_have_their_files(const JobState *state, const Folder *output);

/*
 * Asks a job, or each job of a task, to stop and write its summary. Returns the ids of those that
 * were not ending already; an unknown id has none.
 */
MUST_CHECK Json *jobs_cancel(Store *store, const char *id, GError **error);

/* Makes every job with an open step recoverable. For a caller that knows all workers are gone. */
MUST_CHECK bool jobs_suspend_all(Store *store, const char *why, GError **error);

/* Sends each running job of version 0.1 back to synthesize. Call it before claiming any step. */
MUST_CHECK bool jobs_renew_all(Store *store, GError **error);

typedef enum {
    RESUME_ACCEPTED,
    RESUME_IN_PROGRESS,
    RESUME_COMPLETED,
    RESUME_NO_CONTEXT,
    RESUME_NO_WORKSPACE,
    RESUME_ANSWER_COUNT
} ResumeAnswer;

/* The `reason` that clients see. */
const char *resume_answer_name(ResumeAnswer answer);

typedef struct {
    const Json *changes; /* members to replace in the job's spec, or NULL */
    double spent_sec;    /* as in NewJob */
} ResumeOptions;

/*
 * Goes on from the checkpoint with a fresh budget and the user's edits under fuzz/. A job that has
 * succeeded does so only if the changes name a time.
 */
MUST_CHECK bool jobs_resume(Store *store, const char *id, ResumeOptions options,
                            ResumeAnswer *answer, GError **error);
/* The same for rows with a `job_id` and a `task_id`. `answers` has room for one each. */
MUST_CHECK bool jobs_resume_each(Store *store, const Json *jobs, ResumeOptions options,
                                 ResumeAnswer *answers, GError **error);
