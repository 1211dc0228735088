/*
 * What a project remembers from job to job. Nothing here does I/O.
 *
 * `heads` has the output `folder` of each job whose corpus no later job has taken over. Two jobs
 * that run at once leave two, and the next job starts from both.
 *
 * `findings` has an entry for each cause: the finding's names and place, its `state`, the user's
 * `decision`, and the jobs that met it first and last.
 */
#pragma once

#include "workflow/spec.h"
#include "workflow/state.h"

#define PROJECT_ACCEPTED "accepted"
#define PROJECT_NOT_A_BUG "not_a_bug"

typedef struct {
    const char *id;
    const char *folder;
    JobSpec spec;
    const JobState *state;
    double now; /* Unix time */
} ProjectJob;

/* Gives a new job's stored spec the folders to start from, and the findings that are decided. */
void project_brief(Json *spec, const Json *heads, const Json *findings);

/*
 * Takes in a row of the job's `findings`, and returns its entry; NULL if the project keeps none of
 * it. *is_news tells whether a bug has appeared or come back.
 */
const Json *project_note(Json *findings, const ProjectJob *job, const Json *row, bool *is_news);

/* For a job that has ended. Returns the ids of the findings that it has shown to be fixed. */
Json *project_conclude(Json *heads, Json *findings, const ProjectJob *job);

/* new, known, fixed or back_again; or the decision, if there is one and it is not fixed. */
const char *project_standing(const Json *entry);

/* The entry with this id, or NULL. */
Json *project_finding(const Json *findings, const char *id);
