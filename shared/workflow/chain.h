/*
 * Which step the candidate takes next, beside the turns of the other fuzzers.
 *
 * Synthesize and trial both write the constraints, so the chain has one open step at a time; only
 * a measure may have a trial beside it. A trial and a turn of the candidate never overlap.
 */
#pragma once

#include "workflow/situation.h"

/* Adds the chain's next step to the decision if it can start, or gives up if time has run out. */
void chain_advance(const Situation *job, Decision *decision);

/* Whether a step of the chain is open or still to come. */
bool chain_is_open(const Json *state);

/* Whether the candidate may have no turn now, but is to have one when the chain has got further. */
bool chain_holds_candidate(const Json *state);
