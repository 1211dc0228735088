#include "store/listener.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RECONNECT_SEC 0.5
/* Shows, for exactly as long as the connection lasts, that a service is alive. */
#define PRESENCE "SELECT pg_advisory_lock_shared(0, hashtext('sherpa presence'))"

struct Listener {
    Store *store;
    char *command;
    Db *db;
    int wake_fd;
};

Listener *listener_new(Store *store, const char *channel)
{
    Listener *listener = g_new0(Listener, 1);
    listener->store = store;
    listener->command = g_strconcat(PRESENCE "; LISTEN ", channel, NULL);
    listener->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return listener;
}

void listener_free(Listener *listener)
{
    db_close(listener->db);
    close(listener->wake_fd);
    g_free(listener->command);
    g_free(listener);
}

static bool reconnect(Listener *listener)
{
    listener->db = store_connect(listener->store, NULL);
    if (listener->db && !db_script(listener->db, listener->command, NULL))
        g_clear_pointer(&listener->db, db_close);
    return listener->db != NULL;
}

GStrv listener_wait(Listener *listener, double seconds)
{
    g_auto(GStrv) payloads = NULL;
    if (listener->db) {
        payloads = db_wait(listener->db, listener->wake_fd, seconds, NULL);
        if (!payloads)
            g_clear_pointer(&listener->db, db_close);
    } else if (!reconnect(listener)) {
        struct pollfd wake = {listener->wake_fd, POLLIN};
        poll(&wake, 1, (int)(MIN(seconds, RECONNECT_SEC) * 1000));
    }
    eventfd_t count = 0;
    bool woken = eventfd_read(listener->wake_fd, &count) == 0;
    return payloads && *payloads && !woken ? g_steal_pointer(&payloads) : NULL;
}

void listener_wake(Listener *listener)
{
    eventfd_write(listener->wake_fd, 1);
}
