/* Everything that starts a step: one table, in starts.c. Nothing here does I/O. */
#pragma once

#include "workflow/situation.h"

typedef enum {
    PHASE_SETUP = 1,    /* a step up to the first build is due, or a build is being repaired */
    PHASE_FUZZING = 2,  /* after that, while anything is left to do */
    PHASE_CLOSING = 4,  /* after that */
    PHASE_STOPPING = 8, /* the job has failed or is cancelled, and its steps have ended */
} Phase;

/*
 * Appends each step of the phase that can start to `open`, which must be `job->open`. Returns the
 * reason for the first, or NULL if there is none.
 */
const char *starts_apply(const Situation *job, Phase phase, Json *open);

/* Whether no fuzzer has a turn, or will get one before the detectors have had theirs. */
bool starts_fuzzers_are_done(const Situation *job);
