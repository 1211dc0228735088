/*
 * Waiting for the database to change.
 *
 * A notification is only a hint, so a caller looks at the tables after every wait, whatever ended
 * it. The listener reconnects by itself.
 */
#pragma once

#include "store/store.h"

#define CHANNEL_OUTBOX "sherpa_outbox" /* the outbox has new rows */
#define CHANNEL_READY "sherpa_ready"   /* a step is ready; the payload is its node */
#define CHANNEL_EVENTS "sherpa_events" /* a task has a new event; the payload is its id */

typedef struct Listener Listener;

Listener *listener_new(Store *store, const char *channel);
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/*
 * Returns the payloads of the notifications that ended the wait, or NULL if anything else did: the
 * time, listener_wake, or a new connection, before which notifications may have been lost.
 */
GStrv listener_wait(Listener *listener, double seconds);

/* Ends the present or the next wait. Any thread may call it. */
void listener_wake(Listener *listener);
