/* When coverage has stopped growing, finds the operations that lead to the most unreached code. */
#pragma once

#include "planner/operations/repertoire.h"

/*
 * An array of Operation, the most promising first. `functions` holds the rows {file, line,
 * branches, covered} that the measure node leaves.
 */
GPtrArray *goals_choose(const Repertoire *repertoire, const Json *functions);
