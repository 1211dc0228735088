/* Projects as they are stored. An unknown id fails with FAULT_NOT_FOUND. */
#pragma once

#include "store/locked_job.h"
#include "store/store.h"

/* In a new job's transaction: makes or updates its project, and adds its memory to the spec. */
MUST_CHECK bool projects_enrol(Db *db, const Json *request, Json *spec, GError **error);

/* Records a row of the job's `findings`. `about` gets its `project_id` and `state`, for an event.
 */
MUST_CHECK bool projects_note_finding(const LockedJob *job, const Json *row, Json *about,
                                      GError **error);

/* Records that the job has ended. */
MUST_CHECK bool projects_conclude(const LockedJob *job, GError **error);

/* The latest projects, or with an id that one with its `findings` and its latest `jobs`. */
MUST_CHECK Json *projects_list(Store *store, GError **error);
MUST_CHECK Json *projects_get(Store *store, const char *id, GError **error);

/* An empty decision withdraws the earlier one. */
MUST_CHECK bool projects_decide(Store *store, const char *id, const char *finding,
                                const char *decision, GError **error);

/* 0 ends the schedule. */
MUST_CHECK bool projects_schedule(Store *store, const char *id, int every_sec, GError **error);

/* Rows {id, request, due_at} of some whose time has come, and that have no unfinished job. */
MUST_CHECK Json *projects_due(Store *store, GError **error);

/* Moves such a row's time on, unless someone else has. */
MUST_CHECK bool projects_postpone(Store *store, const Json *due, GError **error);

/* Deletes those that have neither a job nor a schedule. */
MUST_CHECK bool projects_forget_empty(Store *store, GError **error);
