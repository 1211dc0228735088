#include "base/stop.h"

#include "base/clock.h"

#include <math.h>

#define POLL_SEC 0.02

void stop_request(Stop *stop)
{
    stop->requested = true;
}

bool stop_requested(const Stop *stop)
{
    return stop->requested;
}

double stop_seconds_left(const Stop *stop)
{
    return stop->deadline > 0 ? fmax(stop->deadline - clock_monotonic(), 0) : INFINITY;
}

bool stop_check(const Stop *stop, GError **error)
{
    if (stop_requested(stop))
        return fail(error, FAULT_CANCELLED, "cancelled");
    if (stop_seconds_left(stop) <= 0)
        return fail(error, FAULT_OUT_OF_TIME, "the time budget ran out");
    return true;
}

bool stop_sleep(const Stop *stop, double seconds)
{
    double end = clock_monotonic() + seconds;
    while (stop_check(stop, NULL)) {
        double left = end - clock_monotonic();
        if (left <= 0)
            return true;
        clock_sleep(fmin(left, POLL_SEC));
    }
    return false;
}
