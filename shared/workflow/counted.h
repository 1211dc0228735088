/*
 * A job that fuzzes by a count of executions.
 *
 * It takes one step at a time, in an order that no duration changes, so that with a seed it comes
 * to the same corpora and findings every time.
 */
#pragma once

#include "workflow/situation.h"

/* Whether nothing else is going on, and a fuzzer has executions and time left. */
bool counted_can_start(const Situation *job);

/* The input of that turn. */
Json *counted_start(const Situation *job);

/* Once all that can start has: why no further turn can come, or "". */
const char *counted_why_over(const Situation *job);
