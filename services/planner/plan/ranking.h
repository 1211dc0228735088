/* Orders calls by what they promise, and shares them among a few fuzzers. */
#pragma once

#include "planner/plan/targets.h"

/* Each fuzzer costs a link before anything runs, and a share of the time afterwards. */
#define RANKING_MAX_FUZZERS 6

/* The few entry points among `calls` that deserve a fuzzer of their own, best first. */
GPtrArray *ranking_best_plain(const Api *api, const GPtrArray *calls);

/*
 * Adds a target for each Sequence in `calls`, best first, and for at most `room` of them. Calls
 * that were asked for by name get a fuzzer each while there are enough.
 */
void ranking_add_targets(GPtrArray *targets, const Api *api, const GPtrArray *calls,
                         bool were_named, guint room);
