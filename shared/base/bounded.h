/* A time limit for calls that have none and cannot be interrupted, such as a look-up of a name. */
#pragma once

#include "base/stop.h"

/* It must not return NULL, and must use nothing of the caller's but its argument. */
typedef void *BoundedCall(char *const *arguments);

/*
 * Makes the call on a thread of its own, with a copy of `arguments`, and returns its result.
 * Returns NULL after `seconds`, or once `stop_or_null` ends the work; a late result then goes to
 * `discard`.
 */
void *bounded_call(BoundedCall *call, const char *const *arguments, GDestroyNotify discard,
                   double seconds, const Stop *stop_or_null);
