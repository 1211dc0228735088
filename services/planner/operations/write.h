/* Writes the harness that performs a repertoire's operations in whatever order its input says. */
#pragma once

#include "constraints/constraints.h"
#include "planner/operations/repertoire.h"

/*
 * The standalone source. An operation that the constraints turn off has no code, but keeps its
 * number, so that a corpus stays valid.
 */
MUST_CHECK char *operations_write(const Repertoire *repertoire, const Json *constraints,
                                  GError **error);

/* The names by which constraints can refer to an operation's arguments. */
GStrv operations_labels(const Operation *operation);
