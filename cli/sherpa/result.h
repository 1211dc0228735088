/*
 * How a command ends: what was found, where it is, and what to do next.
 *
 * A job is as views_progress describes it, with its run_summary.json as `summary` if it has one,
 * and as `resume_with` the arguments of `sherpa resume`, as a shell would take them.
 */
#pragma once

#include "sherpa/command.h"

/* The path that the parts make, as a shell would take it; relative if it lies in the working
 * directory. The list of parts ends at the first NULL. */
char *result_path(const char *first, const char *second, const char *third);

/* The least verdict for which a new finding gives EXIT_BUG. */
typedef enum {
    FAIL_ON_BUG,
    FAIL_ON_POSSIBLE
} FailOn;

#define RESULT_FAIL_ON_HELP "Exit with 1 for a new bug, or also for a possible one (bug)"

/* Reads the value of --fail-on, which is NULL without that flag. */
MUST_CHECK bool result_read_fail_on(const char *text, FailOn *fail_on, GError **error);

ExitStatus result_status(const Json *job, FailOn fail_on);

/* What the job found, what it went without and where it is; empty if it had no fuzzer. */
char *result_findings(const Json *job);

/* Why the job did not finish, with the remedy; NULL if it did. */
char *result_failure(const Json *job);

/* Prints each job's result, or its summary as JSON, and returns the status of them all. */
ExitStatus result_print(const Json *jobs, bool as_json, FailOn fail_on);
