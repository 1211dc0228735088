#include "api/relay.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/listener.h"
#include "store/outbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define POLL_SEC 0.5

struct Relay {
    Service *service;
    Bus *bus;
    GThread *thread;
    int wake_fd;
    Db *db; /* holds the lead, and listens */
    bool leading;
    double spoke_at;
};

/* The lead is lost by silence, so a wait for the broker goes on talking to the database. */
static bool keep_lead(void *context, GError **error)
{
    Relay *relay = context;
    if (!stop_check(&relay->service->stop, error))
        return false;
    if (clock_monotonic() < relay->spoke_at + POLL_SEC)
        return true;
    relay->spoke_at = clock_monotonic();
    return db_run(relay->db, error, "SELECT");
}

/* Sets *more if the outbox may hold rows whose notification has already come. */
static bool relay_batch(Relay *relay, bool *more, GError **error)
{
    g_autoptr(Json) rows = outbox_peek(relay->db, error);
    if (!rows)
        return false;
    *more = json_length(rows) == OUTBOX_BATCH_ROWS;
    relay->spoke_at = clock_monotonic();

    g_autoptr(GError) refusal = NULL;
    int taken = bus_publish(relay->bus, rows, (Waiter){keep_lead, relay}, &refusal);
    metrics_add(relay->service->metrics, METRIC_MESSAGES_PUBLISHED, "", taken);
    g_autoptr(Json) ids = json_array();
    for (const Json *row = json_first(rows); taken-- > 0; row = row->next)
        json_append(ids, json_copy(json_get(row, "id")));
    return (!json_first(ids) || outbox_delete(relay->db, ids, error)) &&
           (!refusal || fail_with(error, &refusal));
}

static bool take_turn(Relay *relay, GError **error)
{
    if (!relay->db && !(relay->db = store_connect(relay->service->store, error)))
        return false;
    if (!relay->leading) {
        if (!outbox_lead(relay->db, relay->service->config->lease_sec, &relay->leading, error) ||
            (relay->leading && !db_script(relay->db, "LISTEN " CHANNEL_OUTBOX, error)))
            return false;
    }
    bool more = false;
    if (relay->leading && !relay_batch(relay, &more, error))
        return false;
    g_auto(GStrv) hints = db_wait(relay->db, relay->wake_fd, more ? 0 : POLL_SEC, error);
    return hints != NULL;
}

static void *run(void *context)
{
    Relay *relay = context;
    Trouble trouble = {0};
    while (!stop_requested(&relay->service->stop)) {
        g_autoptr(GError) error = NULL;
        if (!take_turn(relay, &error)) {
            /* Another replica may be better placed. */
            g_clear_pointer(&relay->db, db_close);
            relay->leading = false;
            stop_sleep(&relay->service->stop, POLL_SEC);
        }
        if (!fault_is(error, FAULT_CANCELLED))
            log_trouble(&trouble, "relaying the outbox", error);
    }
    return NULL;
}

Relay *relay_start(Service *service, Bus *bus)
{
    Relay *relay = g_new0(Relay, 1);
    *relay = (Relay){service, bus, .wake_fd = eventfd(0, EFD_CLOEXEC)};
    relay->thread = g_thread_new("relay", run, relay);
    return relay;
}

void relay_stop(Relay *relay)
{
    eventfd_write(relay->wake_fd, 1);
    g_thread_join(relay->thread);
    db_close(relay->db);
    close(relay->wake_fd);
    g_free(relay);
}
