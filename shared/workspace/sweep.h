/*
 * Removes the files of a job's steps that nothing will read again.
 *
 * A step finds other steps' folders only through its input and the job's state, so a folder that
 * neither names is of no more use. But a running step has the state of the moment when it began. So
 * a sweep notes what is needed, and a later one, once all the steps of that moment have ended,
 * removes what was needed neither then nor now.
 */
#pragma once

#include "workspace/folder.h"

/* The job at one moment. */
typedef struct {
    const char *mentions; /* JSON text with every path that a step may still be given */
    const Json *open;     /* the numbers of the steps that have not ended */
    const Json *dropped;  /* and of those that never will; a resume reads what they published */
    int last_step;
    int oldest_reader; /* the first of the steps that may have read the state by now, or 0 */
} Survey;

/* Any number of processes may call it at once, and it may be interrupted anywhere. */
MUST_CHECK bool sweep_steps(const Folder *job, const Survey *survey, GError **error);
