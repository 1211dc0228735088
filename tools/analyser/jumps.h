/* Finds the jmp_buf through which a library's errors leave. */
#pragma once

#include "macros.h"

/* Sets the `jump` of each record from which a public macro, function or field leads to one. */
void jumps_assign(Api *api, const GPtrArray *macros);
