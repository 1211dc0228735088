/* What a job has done so far, in a size that does not grow with how long it has run. */
#pragma once

#include "store/store.h"

/*
 * `nodes[]`, the job's steps added up by node; its latest `limit` `steps[]`, oldest first, each
 * with the `next[]` nodes and the `reason` of the decision that followed it; and as many of the
 * `decisions[]` that no step led to.
 */
MUST_CHECK Json *history_steps(Store *store, const char *job_id, int limit, GError **error);

/*
 * The fuzzers' progress over time, oldest first: `at`, `fuzzer`, `edges`, `edges_total` and
 * `execs_per_sec`. Each fuzzer has at most `limit` rows, evenly chosen, and its latest is one.
 */
MUST_CHECK Json *history_samples(Store *store, const char *job_id, int limit, GError **error);
