/*
 * How a worker learns that a step is ready, at a cost that does not grow with the number of
 * workers.
 *
 * Of the workers that have a free slot for the same nodes, one holds their post and listens. The
 * others queue for the post, and a worker with no free slot does neither. No wake-up is lost:
 *
 *   1. Whoever gets the post listens first, and looks at the queue then.
 *   2. A lookout leaves the post when it can take no more steps, and its death frees it too.
 *   3. One that is frozen loses its session. Until then the others look when their waits end.
 *
 * It has one connection, and reconnects by itself.
 */
#pragma once

#include "store/store.h"

typedef struct Lookout Lookout;

Lookout *lookout_new(Store *store);
void lookout_free(Lookout *lookout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookout, lookout_free)

/*
 * Returns when a step of one of `nodes` may be ready, and after `seconds`, 2 at most. `nodes`
 * is an array of names in a fixed order, and is empty if the worker can take no step. With
 * `has_claimed` the post goes to the next in the queue, which spreads the steps over the workers.
 */
void lookout_wait(Lookout *lookout, const Json *nodes, bool has_claimed, double seconds);

/* Gives up the post, or the place in its queue. */
void lookout_disconnect(Lookout *lookout);

/* Ends the present or the next wait. Any thread may call it. */
void lookout_wake(Lookout *lookout);
