/* Time as seconds in a double. */
#pragma once

#include <glib.h>

/* For durations and deadlines: it never jumps. */
static inline double clock_monotonic(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* For timestamps that leave the process. */
static inline double clock_unix(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

static inline void clock_sleep(double seconds)
{
    g_usleep((gulong)(seconds * G_USEC_PER_SEC));
}
