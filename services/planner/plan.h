#pragma once

#include "planner/plan/targets.h"

/* Adds the targets that a recording brings to a plan that the user has left to Sherpa. */
MUST_CHECK bool plan_extend(const Step *step, const Means *means, GPtrArray *targets,
                            GError **error);
