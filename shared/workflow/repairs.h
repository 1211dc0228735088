/*
 * A repair that spans steps. A fixer's step that needs a check or an approval ends with the fact
 * `awaits`, and a later step of the same node goes on from its folder with the answer. So nothing
 * holds a worker while it waits, and a restart loses nothing. Nothing here does I/O.
 */
#pragma once

#include "workflow/situation.h"

/* The node of the repair's next step, or NODE_COUNT if none follows. The step may be NULL. */
Node repairs_next_node(const FinishedStep *step);
bool repairs_go_on(const FinishedStep *step);
Json *repairs_next_input(const Situation *job);

/* Whether a step with this input makes or checks a patch of which a person has approved an edit. */
bool repairs_are_approved(const Json *input);

/* Whether a fix_build step, or its check, is open or is to start. */
bool repairs_hold_build(const Situation *job);

/* Remembers an unfinished step of fix_build, fix_crash or check, so that a resume can go on. */
void repairs_interrupt(JobState *state, Node node, const Json *input);
