/* Runs one input in a fresh sandbox, to see whether its crash happens again. */
#pragma once

#include "runner/fuzzer.h"
#include "runner/judge/judge.h"
#include "sandbox/sandbox.h"

#define REPLAY_MOUNT "/work/replay"

/* Declare it as: g_auto(Replay) replay = {0}; */
typedef struct {
    ReplayEnd end;
    Report *report; /* only of REPLAY_CRASHED */
    char *output;   /* likewise; the operations harness's has a trace of all its calls */
} Replay;

void replay_clear(Replay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

/*
 * Tries a few times, since some crashes depend on where memory happens to lie. It returns before
 * the step's deadline, with enough time left to write the finding.
 */
MUST_CHECK bool replay_input(const Step *step, const Fuzzer *fuzzer, const GString *input,
                             Replay *replay, GError **error);

/* A sandbox with the fuzzer, and with `inputs` at REPLAY_MOUNT. */
MUST_CHECK Sandbox *replay_open_sandbox(const Step *step, const Fuzzer *fuzzer,
                                        const Folder *inputs, GError **error);

/* The fuzzer and its flags. The paths of the inputs go after them. */
GStrvBuilder *replay_command(const Fuzzer *fuzzer);
