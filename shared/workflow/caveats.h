/* What a job went without, so that its result says nothing of it. Nothing here does I/O. */
#pragma once

#include "workflow/state.h"

/* Keeps the error of a step in the state, until a step does the same work without one. */
void caveats_record(JobState *state, const FinishedStep *step);

/* `fuzzer` and `reason` of each fuzzer of the recipe that has not run a single input. */
Json *caveats_never_ran(const JobState *state);

/* Sentences that name those fuzzers, the retired ones, and the steps that failed. */
Json *caveats_warnings(const JobState *state);
