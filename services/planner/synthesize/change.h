/* In a job with a base, the code that the change touches. */
#pragma once

#include "planner/operations/repertoire.h"
#include "step/step.h"

/*
 * The operations that lead to a function whose text the base lacks, those with the least other
 * code first. It is empty in a job with no base, or if so many do that favouring them says nothing.
 */
GPtrArray *change_goals(const Step *step, const Repertoire *repertoire);
