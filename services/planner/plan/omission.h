/* Why a public function is in no harness, traced to the first cause, and what would change that. */
#pragma once

#include "planner/plan/means.h"

/* In the plan step's own folder. It has the rows of omissions_list. */
#define OMISSIONS_FILE "omissions.json"

/*
 * A row for each function that is not in `called`, or is excluded: its name as `function`, a
 * `cause` that starts with "it", the function at which that cause ends as `first`, and an `edit`
 * in the imperative. `is_edited` says that the targets are the user's own.
 */
Json *omissions_list(const Means *means, GHashTable *called, const JobSpec *spec, bool is_edited);
