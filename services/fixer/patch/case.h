/* One finding that is to be patched, and what is said about it to a model and to a person. */
#pragma once

#include "consult/consult.h"

typedef struct {
    const Json *finding; /* its row */
    char *report;        /* its crash_info.md */
    char *harness;       /* the path in the workspace of the harness to repair; NULL for a bug */
    Consult *consult;
} Case;

/* The proposals of remedies.h, each with its `path`. */
Json *case_remedies(const Case *subject);

/* The task for a model. `refused` has a sentence for each patch that was. */
char *case_task(const Case *subject, const Json *refused);

/*
 * Publishes fix.patch and fix_summary.md for a loop that succeeded, and reports the facts that make
 * fuzzing go on with its build. `source` is "rule" or "model".
 */
MUST_CHECK bool case_deliver(const Case *subject, const char *source, const Json *refused,
                             Outcome *outcome, GError **error);

/* Publishes a fix_summary.md that says why there is no patch. */
MUST_CHECK bool case_give_up(const Case *subject, const char *why, const Json *refused,
                             Outcome *outcome, GError **error);
