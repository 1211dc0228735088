/* The files of the operations harness, which must pass a trial before it fuzzes. */
#pragma once

#include "planner/operations/proposals.h"
#include "planner/operations/write.h"
#include "step/step.h"

/*
 * Writes fuzz/<source>, the constraints and the proposals. If the step's input has the `errors` of
 * a build, the operations at fault are turned off first. It may add the facts of a migration.
 */
MUST_CHECK bool operations_publish(const Step *step, const Repertoire *repertoire,
                                   const char *source, Material material, Json *facts,
                                   GError **error);

/* Favours the operations that lead to the most code that `measure` found unreached. */
MUST_CHECK bool operations_reseed(const Step *step, const Repertoire *repertoire,
                                  const char *source, Material material, Outcome *outcome,
                                  GError **error);
