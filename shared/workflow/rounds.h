/*
 * Which fuzzers run next, and for how long.
 *
 * A round starts whenever one of the job's fuzzing slots is free, so a fuzzer that ends early
 * leaves no core idle. Every fuzzer gets a first turn; after that, time goes where new edges
 * still come. The candidate has no turn while its chain holds it, but keeps a slot.
 */
#pragma once

#include "workflow/situation.h"

/*
 * Adds a round's runs to the decision and its row to the state, and returns whether there is one.
 * Sets `fuzzing_over` in the state once no further round can come.
 */
bool rounds_start_next(const Situation *job, Decision *decision);

/* Lets rounds start again, with every fuzzer that has not failed, and with whole counts. */
void rounds_reopen(Json *state);

/* Whether every fuzzer that was built has ended badly with no crash to show. */
bool rounds_all_failed(const Json *state);

/* Starts a round of this one fuzzer, and returns its step's input. */
Json *rounds_start_alone(const Situation *job, const char *name, double seconds,
                         Decision *decision);
