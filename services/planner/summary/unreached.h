/*
 * The largest parts of a library that never ran, each with its first cause. Nothing here does I/O.
 *
 * A part starts at a function that did not run although it is public, or called by one that ran, or
 * called by nothing. It has all that lies behind that function and did not run either.
 */
#pragma once

#include "apimodel/api.h"

/* Any of the JSON may be NULL. */
typedef struct {
    const Api *api;
    const Json *functions;   /* the rows of measure's functions.json */
    const Json *omissions;   /* of plan/omission.h */
    const Json *targets;     /* of targets.json */
    const Json *constraints; /* of constraints.json */
    const Json *summary;     /* for its findings, and the fuzzers that never ran */
} UnreachedInput;

/* The summary's `unreached`: `function`, `file`, `branches`, `cause` and `edit`; largest first. */
Json *unreached_list(const UnreachedInput *input);

/* Appends a Markdown section on those rows, if there are any. */
void unreached_add_section(GString *page, const Json *rows);

#define UNREACHED_HEADING "## Not reached"
