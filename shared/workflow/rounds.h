/*
 * Which fuzzers run next, and for how long.
 *
 * A round starts whenever one of the job's fuzzing slots is free, so a fuzzer that ends early
 * leaves no core idle. Every fuzzer gets a first turn; after that, slots go where new edges still
 * come, and one fuzzer may have any number of them. The operations harness's build and trial take
 * one slot.
 */
#pragma once

#include "workflow/situation.h"

/* Retires the fuzzers that more turns would be wasted on. */
void rounds_retire(const Situation *job);

/* Whether a round can start, in a job that goes by time. */
bool rounds_can_start(const Situation *job);

/* Adds that round's row to the state, and returns the inputs of its turns. */
Json *rounds_start(const Situation *job);

/* Once all that can start has: why no further round can come, or "". */
const char *rounds_why_over(const Situation *job);

/* Lets rounds start again, with every fuzzer that has not failed, and with whole counts. */
void rounds_reopen(JobState *state);

/* Whether every fuzzer that was built has ended badly with no crash to show. */
bool rounds_all_failed(const JobState *state);

/* Adds a round of this one fuzzer, and returns its turn's input. */
Json *rounds_start_alone(const Situation *job, const char *name, double seconds);
