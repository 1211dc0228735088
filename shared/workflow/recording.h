/*
 * The job's use of the library's own programs: `observe` records their calls, and `synthesize` and
 * `build` then run again with the input `recorded`. Nothing here does I/O.
 */
#pragma once

#include "workflow/situation.h"

/* Takes a finished step that was not cancelled. */
void recording_record(const Situation *job, const FinishedStep *step);

/* Whether there is a recording that the fuzzers do not use yet. */
bool recording_is_ready(const JobState *state);

/* Leaves one that no time is left for. */
void recording_review(const Situation *job);

/* Whether the recording's next step is of this node, and can start now. */
bool recording_wants(const Situation *job, Node node);
