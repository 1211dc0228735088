/*
 * A repair that spans steps. A fixer's step that needs a check or an approval ends with the fact
 * `awaits`, and a later step of the same node goes on from its folder with the answer. So nothing
 * holds a worker while it waits, and a restart loses nothing. Nothing here does I/O.
 */
#pragma once

#include "workflow/checkpoint.h"
#include "workflow/situation.h"

/* Whether the step is followed by another of the same repair. */
bool errand_goes_on(const FinishedStep *step);

/* Whether a step with this input makes or checks a patch of which a person has approved an edit. */
bool errand_is_approved(const Json *input);

/* Starts that step. */
void errand_continue(const FinishedStep *step, Decision *decision);

/* Remembers an unfinished step of fix_build, fix_crash or check, so that a resume can go on. */
void errand_interrupt(Json *state, Node node, const Json *input);

/* Takes what any step has to say of the model. */
void errand_record_model(Json *state, const Json *facts);
