/* The section of fuzz/PLAN.md that tells which targets the corpus reached. Nothing here does I/O.
 */
#pragma once

#include "base/json.h"

/*
 * The page with that section as its last, in place of an earlier one. The rows are those of
 * targets.json, of measure's functions.json and of constraints.json.
 */
char *reached_page(const char *page, const Json *targets, const Json *functions,
                   const Json *constraints);
