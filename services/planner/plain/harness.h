/* Plans a plain harness for one call, or for several behind a selector. calls/plain.h prints it. */
#pragma once

#include "planner/plain/call.h"

/* The text of the plans for an array of CallTree, of at most PLAIN_MAX_PLANS. */
char *harness_plan(const Caller *caller, const GPtrArray *calls);
