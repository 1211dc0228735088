/* Weighs a crash's report, its trial and its calls. Nothing here does I/O. */
#pragma once

#include "runner/triage/usage.h"
#include "runner/triage/verdict.h"

typedef struct {
    const Report *report;
    ReplayEnd replay;
    const GPtrArray *calls;
    const Api *api;     /* NULL if it cannot be read */
    const Usage *usage; /* NULL if a person wrote the harness, and so vouches for its calls */
    bool is_candidate;
    bool is_traced;
    const char *blame;  /* a trial's, or "" if none has judged the crash */
    const char *reason; /* for that blame */
    const char *option; /* the operation and the argument whose value the crash needs; or NULL */
} Evidence;

/* Declare it as: g_auto(Ruling) ruling = ruling_on(...); */
typedef struct {
    const char *verdict;
    char *reason;
    /* It is about this harness's calls, so another harness may yet prove the same crash a bug. */
    bool blames_calls;
} Ruling;

void ruling_clear(Ruling *ruling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ruling, ruling_clear)

Ruling ruling_on(const Evidence *evidence);
