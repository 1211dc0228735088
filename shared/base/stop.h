/*
 * A request to stop, shared between whoever does some work and whoever may end it.
 * Any thread may call any of these. A zeroed Stop has no deadline and is not requested.
 */
#pragma once

#include "base/fault.h"

#include <stdatomic.h>

typedef struct {
    atomic_bool requested;
    double deadline; /* on clock_monotonic, or 0 for none; fixed before the work starts */
} Stop;

void stop_request(Stop *stop);
bool stop_requested(const Stop *stop);

/* Seconds until the deadline: 0 once it has passed, and INFINITY if there is none. */
double stop_seconds_left(const Stop *stop);

/* Whether the work may go on. Otherwise fails with FAULT_CANCELLED or FAULT_OUT_OF_TIME. */
MUST_CHECK bool stop_check(const Stop *stop, GError **error);

/* Sleeps, and returns false as soon as the work may not go on. */
bool stop_sleep(const Stop *stop, double seconds);
