/* fuzz/PLAN.md: the policy, what each fuzzer calls, and why everything else was left out. */
#pragma once

#include "planner/plan/policy.h"
#include "planner/plan/targets.h"

#define PAGE_FILE "PLAN.md"

/* `is_edited` says that the targets are the user's own. `omissions` gets omission.h's rows, or is
 * NULL. */
char *page_write(const Means *means, const GPtrArray *targets, Policy policy, const JobSpec *spec,
                 bool is_edited, Json **omissions);

/* Lists the paths among `existing` that come after the first EXISTING_MAX, if there are any. */
void page_add_surplus(GString *page, const GPtrArray *existing);

/* Begins a table's row with the function's name and place. */
void page_add_place(GString *page, const ApiFunction *function);
