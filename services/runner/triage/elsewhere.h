/* Whether a crash also happens at another revision of the library. */
#pragma once

#include "runner/triage/evidence.h"
#include "step/revision.h"

typedef enum {
    ELSEWHERE_CRASHES,
    ELSEWHERE_IS_ABSENT,  /* it runs clean or fails otherwise, or the calls do not exist there */
    ELSEWHERE_IS_UNTRIED, /* it has no program, and its harness does not build there */
} Elsewhere;

/*
 * `program` is the finding's, or NULL. It is tried in preference to the harness, which calls more
 * of the API and so is less likely to build. Too little time is an error.
 */
MUST_CHECK bool elsewhere_try(StepAt *at, const Crash *crash, const char *program,
                              Elsewhere *result, GError **error);
