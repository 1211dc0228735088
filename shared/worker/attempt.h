/* One attempt at one step, from its claim until it is recorded, handed back or lost. */
#pragma once

#include "service/service.h"
#include "step/step.h"
#include "store/steps.h"
#include "worker/check.h"

typedef struct {
    Service *service;
    Claim *claim;
    NodeFunction *node;
    WorkerCheck *check; /* or NULL */
    Stop stop;
    /* Other threads set these. `halted` tells a job's cancellation from every other stop. */
    atomic_bool halted;
    _Atomic double renewed_at; /* on clock_monotonic */
} Attempt;

/* Blocks until the attempt is over. The thread must live until then, as sandboxes die with it. */
void attempt_run(Attempt *attempt);
