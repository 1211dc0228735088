/* Runs one input in a fresh sandbox, to see whether its crash happens again. */
#pragma once

#include "runner/fuzzer.h"
#include "runner/triage/verdict.h"

/* Declare it as: g_auto(Replay) replay = {0}; */
typedef struct {
    ReplayEnd end;
    Report *report; /* only of REPLAY_CRASHED */
} Replay;

void replay_clear(Replay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

/*
 * Tries a few times, since some crashes depend on where memory happens to lie. It returns before
 * the step's deadline, with enough time left to write the finding.
 */
MUST_CHECK bool replay_input(const Step *step, const Fuzzer *fuzzer, const GString *input,
                             Replay *replay, GError **error);
