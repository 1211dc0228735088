/* Finds the library's own functions that can be its callbacks: a writer's as a reader's sinks. */
#pragma once

#include "apimodel/api.h"

/* Fills the `functions` of each callback that comes with a context. Roles must be assigned. */
void delegates_assign(const Api *api, ApiFunction *function);
