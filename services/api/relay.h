/* Moves the outbox onto the bus. Every replica runs a relay, and one of them is active. */
#pragma once

#include "bus/bus.h"
#include "service/service.h"

typedef struct Relay Relay;

/* Starts its thread. The service and the bus must outlive it. */
Relay *relay_start(Service *service, Bus *bus);
/* The service must already be stopping. */
void relay_stop(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_stop)
