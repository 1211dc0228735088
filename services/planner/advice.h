/*
 * What a model adds to the planner's own work. Without one, or with one that fails, nothing
 * changes; only a request to stop, or a full disk, is an error.
 */
#pragma once

#include "planner/plan/targets.h"
#include "planner/synthesize/synthesis.h"

/* Puts the targets that the model ranks first, in its order. None is dropped. */
MUST_CHECK bool advice_rank(const Step *step, GPtrArray *targets, Outcome *outcome, GError **error);

/*
 * Adds to the recipe the model's harnesses for the largest code that no target reaches, and lists
 * their files in the fact `written`. They get the dictionary and the samples, as any other does.
 * The model is asked once in a job.
 */
MUST_CHECK bool advice_add_harnesses(Synthesis *synthesis, const GPtrArray *targets,
                                     Outcome *outcome, GError **error);
