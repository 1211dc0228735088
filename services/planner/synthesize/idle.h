/* Exclusions and constraints that have no effect, since the library's API lacks what they name. */
#pragma once

#include "planner/plan/means.h"

/* Reports them as unmatched.h says. Call it before the repertoire is narrowed. */
void idle_report(const Step *step, const Means *means, Json *facts);
