/*
 * Which finding is patched next, beside the fuzzers' turns, and what a patch changes for them.
 * One is patched at a time, on top of the patches before it. Nothing here does I/O.
 */
#pragma once

#include "workflow/checkpoint.h"
#include "workflow/situation.h"

/* Adds a fix_crash step to the decision if the crash policy and the time allow one. */
void patches_advance(const Situation *job, Decision *decision);

/* Takes the step that ends a round of fix_crash. */
void patches_record(Json *state, const FinishedStep *step);
