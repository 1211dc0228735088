/*
 * Whether the library offers the calls that a generated harness made. Nothing here does I/O.
 *
 * A header shows more than a library promises: classes that only its own code is meant to use,
 * functions that must come in pairs. The evidence is what the library says and does: the comments
 * on its declarations, its manual, its tests and examples, and its own calls.
 */
#pragma once

#include "runner/triage/calls.h"

typedef struct {
    const Api *api;
    /* Whether the library's manual has this identifier. */
    bool (*manual_mentions)(const char *word, const void *context);
    /* Some lines of a source file, or NULL. */
    char *(*text_from)(const char *file, int line, const void *context);
    const void *context;
} Usage;

/* Why a crash that takes these calls is not the library's fault, or NULL if nothing says so. */
char *usage_objection(const Usage *usage, const GPtrArray *calls);

/* Why an overflow may only show that the harness gave too little room for a result, or NULL. */
char *usage_room_objection(const Report *report, const GPtrArray *calls);

/* Whether the calls make one object at most and hand nothing else over, so no owner is in doubt. */
bool usage_is_plain(const GPtrArray *calls);

/*
 * Why the crash is the library's fault though a trial has found a rule that avoids it, or NULL. A
 * rule that keeps plain, documented calls apart is no contract of the library's.
 */
const char *usage_conviction(const Report *report, const GPtrArray *calls);
