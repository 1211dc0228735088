/*
 * Which finding is patched next, beside the fuzzers' turns, and what a patch changes for them.
 * One is patched at a time, on top of the patches before it. Nothing here does I/O.
 */
#pragma once

#include "workflow/situation.h"

/* Whether a finding waits for a patch, and the crash policy and the time allow one. */
bool patches_can_start(const Situation *job);

/* The input of that fix_crash step. */
Json *patches_start(const Situation *job);

/* Takes the step that ends a round of fix_crash. */
void patches_record(JobState *state, const FinishedStep *step);
