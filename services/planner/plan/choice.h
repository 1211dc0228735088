/* Chooses a job's targets from the library's API, the repository's harnesses and the request. */
#pragma once

#include "planner/plan/targets.h"

/*
 * `existing` has the paths of the repository's harnesses. Returns an array of Target that is not
 * empty. A request that cannot be met fails with FAULT_INVALID, and a library that has nothing to
 * fuzz with FAULT_SOURCE.
 */
MUST_CHECK GPtrArray *choice_make(const Means *means, const GPtrArray *existing,
                                  const JobSpec *spec, GError **error);

/* Why a public function is not among the targets: a clause that starts with "it". */
char *choice_explain(const Means *means, const ApiFunction *function, const JobSpec *spec,
                     bool is_edited);
