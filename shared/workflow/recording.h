/*
 * The job's use of the library's own programs: `observe` records their calls, and `synthesize` and
 * `build` then run again with the input `recorded`. All three run beside the other steps, and the
 * job goes on without them if they fail. Nothing here does I/O.
 */
#pragma once

#include "workflow/checkpoint.h"
#include "workflow/situation.h"

/* Whether one of the three steps is open or still to come. */
bool recording_is_pending(const Json *state);

/* Whether that step is `synthesize` or `build`. */
bool recording_is_ready(const Json *state);

bool recording_owns_step(Node node, const Json *input);

/* Starts `observe` if it is due and not open, and returns whether the job must wait for it. */
bool recording_observe(const Situation *job, Decision *decision);

/* Starts `synthesize` or `build` if it can, and returns whether it has. */
bool recording_advance(const Situation *job, Decision *decision);

/* For a synthesize step that starts for another reason, and reads the recording if there is one. */
void recording_is_read(Json *state);

/* Takes a finished step that was not cancelled. */
void recording_record(const Situation *job, const FinishedStep *step);
