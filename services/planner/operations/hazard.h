/* What keeps a call out of any harness, plain or on trial, and the words for that. */
#pragma once

#include "contract/catalog.h"

/* Whether a buffer has no terminator, and nothing says how large it is. */
bool hazard_lacks_size(const ApiFunction *function, int position);

/* A parser may keep its place in a global, but a setter leaves it there for later calls. */
bool hazard_stays_in_global(const ApiFunction *function, const ApiParameter *parameter);

/* Whether ending the process is the function's purpose, and not its answer to some input. */
bool hazard_ends_process(const ApiFunction *function);

/* Whether its purpose is to delete files, or it runs what its caller names. */
bool hazard_is_destructive(const ApiFunction *function);

/* Fails with a clause about what is at a position: "it " + before + " 'name'" + after. */
bool hazard_refuse(GError **error, const ApiFunction *function, int position, const char *before,
                   const char *after);
