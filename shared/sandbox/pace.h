/* The rhythm of a poll whose cost grows with what it measures. */
#pragma once

#include "base/clock.h"

#define PACE_MIN_INTERVAL_SEC 0.2
#define PACE_MAX_INTERVAL_SEC 5.0
#define PACE_CPU_SHARE 0.01

/* When to repeat a poll that began at `started` and has just ended, so as not to slow a fuzzer. */
static inline double pace_next(double started)
{
    double now = clock_monotonic();
    return now +
           CLAMP((now - started) / PACE_CPU_SHARE, PACE_MIN_INTERVAL_SEC, PACE_MAX_INTERVAL_SEC);
}
