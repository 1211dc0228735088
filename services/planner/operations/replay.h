/* Turns what a library's own programs did into inputs of the operations harness. */
#pragma once

#include "calls/input.h"
#include "planner/operations/repertoire.h"

/* The operation that makes a recorded call. NULL if there is none, as for a release. */
const Operation *replay_operation(const Repertoire *repertoire, const Call *call);

/* The recording's id of what the operation leaves at a position, or NO_OBJECT. */
gint64 replay_product(const Operation *operation, const Call *call, int position);

/* Whether a result that differs from the recorded one means that the call went another way. */
bool replay_has_verdict(const ApiFunction *function);

/* The steps of a slice, with its own document as far as the slice has that. NULL if it has none. */
Input *replay_input(const Repertoire *repertoire, const Calls *slice);

/* The slice's main input, or NULL. */
const Value *replay_document(const Calls *slice);
