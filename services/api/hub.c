#include "api/hub.h"

#include "base/lock.h"
#include "store/listener.h"

#define STOP_POLL_SEC 0.25

struct Hub {
    Service *service;
    Listener *listener;
    GThread *thread;
    GMutex lock; /* guards `seats`, and each one's `has_news` */
    GCond changed;
    GPtrArray *seats;
};

struct Seat {
    Hub *hub;
    char *task_id;
    bool has_news;
};

static void *run(void *context)
{
    Hub *hub = context;
    for (bool stopping = false; !stopping;) {
        g_auto(GStrv) tasks = listener_wait(hub->listener, STOP_POLL_SEC);
        stopping = stop_requested(&hub->service->stop);
        WITH_LOCK(&hub->lock);
        for (guint i = 0; i < hub->seats->len; i++) {
            Seat *seat = hub->seats->pdata[i];
            if (stopping || (tasks && g_strv_contains((const char *const *)tasks, seat->task_id))) {
                seat->has_news = true;
                g_cond_broadcast(&hub->changed);
            }
        }
    }
    return NULL;
}

Hub *hub_start(Service *service)
{
    Hub *hub = g_new0(Hub, 1);
    hub->service = service;
    hub->listener = listener_new(service->store, CHANNEL_EVENTS);
    hub->seats = g_ptr_array_new();
    return hub;
}

void hub_stop(Hub *hub)
{
    listener_wake(hub->listener);
    if (hub->thread)
        g_thread_join(hub->thread);
    listener_free(hub->listener);
    g_ptr_array_unref(hub->seats);
    g_free(hub);
}

Seat *hub_take_seat(Hub *hub, const char *task_id, GError **error)
{
    WITH_LOCK(&hub->lock);
    if ((int)hub->seats->len >= hub->service->config->max_event_streams) {
        fail(error, FAULT_QUEUE_FULL,
             "this replica already serves %u event streams (SHERPA_MAX_EVENT_STREAMS); poll, or "
             "try again later",
             hub->seats->len);
        return NULL;
    }
    /* A listener costs the database a little for every event, so there is none until it is needed.
     */
    if (!hub->thread)
        hub->thread = g_thread_new("hub", run, hub);
    Seat *seat = g_new0(Seat, 1);
    *seat = (Seat){hub, g_strdup(task_id)};
    g_ptr_array_add(hub->seats, seat);
    return seat;
}

void seat_leave(Seat *seat)
{
    WITH_LOCK(&seat->hub->lock);
    g_ptr_array_remove_fast(seat->hub->seats, seat);
    g_free(seat->task_id);
    g_free(seat);
}

bool seat_wait(Seat *seat, double seconds)
{
    Hub *hub = seat->hub;
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_TIME_SPAN_SECOND);
    WITH_LOCK(&hub->lock);
    while (!seat->has_news && g_cond_wait_until(&hub->changed, &hub->lock, deadline))
        continue;
    seat->has_news = false;
    return !stop_requested(&hub->service->stop);
}
