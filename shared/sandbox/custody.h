/* A sandbox's writable folders pass to its user for each command, and back to the service. */
#pragma once

#include "sandbox/sandbox.h"

typedef enum {
    CUSTODY_LEND,    /* before a command */
    CUSTODY_MEASURE, /* while it changes the folders */
    CUSTODY_RECLAIM, /* when all its processes are gone */
} CustodyPass;

/* Makes one pass over every writable mount, and sets *bytes to the space that they take. */
MUST_CHECK bool custody_pass(const SandboxSpec *spec, CustodyPass pass, gint64 *bytes,
                             GError **error);
