/* Ctrl-C, SIGTERM and a closed terminal, as something to wait for. For the main thread only. */
#pragma once

#include "base/fault.h"

/* From now on those signals end nothing by themselves. Call it before any thread is started. */
void signals_hold(void);

/* Sleeps, and returns true at once if one of them comes or has come since the last call. */
bool signals_wait(double seconds);

/* The same the other way round: a signal fails it with FAULT_CANCELLED. */
MUST_CHECK bool signals_sleep(double seconds, GError **error);
