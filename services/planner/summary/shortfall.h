/* Why a job covered little of its library. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/* A crash costs a restart, so this many take a noticeable part of a job. */
#define SHORTFALL_MANY_HITS 20

/*
 * A sentence with each cause that the job shows, or "" if it covered a quarter of the branches or
 * was not measured. `constraints` are the rows of constraints.json.
 */
char *shortfall_explain(const Json *summary, const Json *constraints);
