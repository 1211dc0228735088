/* Why a job covered little of its library. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/*
 * A sentence with each cause that the job shows, or "" if it covered a quarter of the branches or
 * was not measured. `gap` is the plan's word on what no harness calls, or "". `functions` are the
 * rows of measure's functions.json, and `constraints` those of constraints.json.
 */
char *shortfall_explain(const Json *summary, const char *gap, const Json *functions,
                        const Json *constraints);
