/* Gathers the evidence on one crash: a small input, its replay and its calls. */
#pragma once

#include "runner/triage/calls.h"
#include "runner/triage/replay.h"

/* Declare it as: g_auto(Hearing) hearing = {0}; */
typedef struct {
    Fuzzer *fuzzer; /* a candidate has the rules under which it crashes */
    Api *api;       /* NULL if it cannot be read */
    GString *input;
    size_t found_size;
    guint64 listed; /* if the input is a list of inputs, how many it runs; else 0 */
    ReplayEnd replay;
    Report *report;   /* the replay's if that crashed, or else the first one; with its excerpts */
    GPtrArray *calls; /* of Call */
    bool is_traced;   /* they are all the calls that the candidate made in a process of its own */
} Hearing;

void hearing_clear(Hearing *hearing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hearing, hearing_clear)

/* Of the crash that the input of a triage step names. */
MUST_CHECK bool hearing_hold(const Step *step, Hearing *hearing, GError **error);
