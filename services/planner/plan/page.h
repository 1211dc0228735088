/* fuzz/PLAN.md: the policy, what each fuzzer calls, and why everything else was left out. */
#pragma once

#include "planner/plan/policy.h"
#include "planner/plan/targets.h"

#define PAGE_FILE "PLAN.md"

/* `is_edited` says that the targets are the user's own. */
/* `gap` gets a clause on the largest function that is left out, or "" if none is large. */
char *page_write(const Means *means, const GPtrArray *targets, Policy policy, const JobSpec *spec,
                 bool is_edited, char **gap);

/* Begins a table's row with the function's name and place. */
void page_add_place(GString *page, const ApiFunction *function);
