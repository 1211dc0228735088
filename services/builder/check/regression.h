/* Whether a crash of the patched library counts against the patch. Nothing here does I/O. */
#pragma once

#include "base/json.h"
#include "crash/report.h"

typedef struct {
    const Json *finding;   /* the row of the one that is patched */
    const Json *functions; /* the symbols of those that the patch changes or adds */
    bool is_of_harness;
} Patch;

/* Why it does, or NULL. The reports are of one input, with excerpts; `before` may be NULL. */
const char *regression_in(const Patch *patch, const Report *before, const Report *after);
