/* Whose fault a crash is, as far as its report shows. */
#pragma once

#include "runner/crash/report.h"
#include "workflow/crashes.h"

typedef enum {
    REPLAY_CRASHED,
    REPLAY_SURVIVED,
    REPLAY_CUT_SHORT, /* the job's time ran out first */
    REPLAY_LEFT_OUT,  /* a trial has replayed it, or its fuzzer is no longer built */
} ReplayEnd;

typedef struct {
    const char *name;
    const char *reason; /* whole sentences, which may quote the repository */
} Verdict;

/* `report` is the replay's if that crashed, and otherwise the fuzzer's own. */
Verdict verdict_of(const Report *report, ReplayEnd replay);
