/*
 * Patches that need no model, for faults with a local and mechanical remedy. Each leaves through
 * the function's own error path. They are only proposals: the checks decide. Pure.
 */
#pragma once

#include "base/json.h"

#define REMEDIES_MAX 3

typedef struct {
    const char *kind;   /* the finding's */
    const char *report; /* the sanitizer's words */
    const char *source; /* of the file with the library's top frame */
    int line;
    bool is_cpp;
} Crash;

/* Rows {old, new, reason} for apply_patch, the likeliest first. */
Json *remedies_propose(const Crash *crash);
