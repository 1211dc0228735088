/* Gathers the evidence on one crash: a small input, its replay, its calls and their controls. */
#pragma once

#include "runner/triage/replay.h"

/* Declare it as: g_auto(Crash) crash = {0}; */
typedef struct {
    Fuzzer *fuzzer; /* the operations harness has the rules under which it crashes */
    Api *api;       /* NULL if it cannot be read */
    Json *constraints;
    Recording *recording; /* NULL if the job has none */
    char *plans;          /* of a plain harness that is as Sherpa wrote it; else NULL */
    Json *trips;          /* the listing of the harness of round trips, for a crash of that */
    GString *input;
    size_t found_size;
    guint64 listed; /* how many inputs `input` lists, or 0 if it is one itself */
    ReplayEnd replay;
    Report *report; /* the replay's if that crashed, or else the first one; with its excerpts */
    Calls *calls;
    Control control;
    char *opening;
    Remarks remarks;
    bool is_lean;            /* its program is, as ProgramStyle has it */
    int harness_allocations; /* that a failed one is counted after, and that its program lacks */
    const Json *known; /* the row of a bug with its cause, and then nothing more is gathered */
    bool is_generated;
    bool is_of_model;
    bool is_cut_short;
} Crash;

void crash_clear(Crash *crash);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Crash, crash_clear)

/* Of the crash that the input of a triage step names. */
MUST_CHECK bool evidence_gather(const Step *step, Crash *crash, GError **error);

/* It borrows from the crash. */
Evidence evidence_of(const Crash *crash);
