/* The section of fuzz/PLAN.md that tells which targets the corpus reached. Nothing here does I/O.
 */
#pragma once

#include "base/json.h"

/*
 * The page with that section and the one of unreached.h last, in place of earlier ones. The rows
 * are those of targets.json, of measure's functions.json, of constraints.json and of
 * unreached_list.
 */
char *reached_page(const char *page, const Json *targets, const Json *functions,
                   const Json *constraints, const Json *unreached);
