/*
 * A job that fuzzes by a count of executions.
 *
 * It takes one step at a time, in an order that no duration changes, so that with a seed it comes
 * to the same corpora and findings every time.
 */
#pragma once

#include "workflow/situation.h"

/* Starts the next patch or turn if nothing else is going on, or else marks fuzzing as over. */
void counted_advance(const Situation *job, Decision *decision);
