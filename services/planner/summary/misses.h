/* The summary's `unmatched`: the user's names that matched nothing, or too much. */
#pragma once

#include "step/step.h"

/*
 * An array of messages: those of the earlier steps, and one for each suppression that narrowly
 * misses a bug, or names one finding and covers several. One that covered a finding has no other.
 */
Json *misses_gather(const Step *step, const Json *findings);
