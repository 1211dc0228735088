/* Wakes event streams when their task has news, with one database connection for them all. */
#pragma once

#include "service/service.h"

typedef struct Hub Hub;

Hub *hub_start(Service *service);
/* The service must already be stopping, and its HTTP server stopped. */
void hub_stop(Hub *hub);

typedef struct Seat Seat;

/* Fails with FAULT_QUEUE_FULL at SHERPA_MAX_EVENT_STREAMS, which leaves threads for other calls. */
MUST_CHECK Seat *hub_take_seat(Hub *hub, const char *task_id, GError **error);
void seat_leave(Seat *seat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seat, seat_leave)

/* Waits until the task may have news or the time is up. Returns false if the service is stopping.
 */
bool seat_wait(Seat *seat, double seconds);
