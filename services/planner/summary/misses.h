/* The summary's `unmatched`: the user's names that matched nothing. */
#pragma once

#include "step/step.h"

/*
 * An array of messages: those of the earlier steps, and one for each suppression that narrowly
 * misses a bug. A suppression that did cover a finding has none.
 */
Json *misses_gather(const Step *step, const Json *findings);
