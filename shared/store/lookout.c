/* 005_lookouts.sql has the database's half. */
#include "store/lookout.h"

#include "base/clock.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SPEAK_SEC 1.0
#define SILENCE_MS 5000
#define RECONNECT_MS 500
#define NO_POST 0
/* The lock shows, for exactly as long as the connection lasts, that a worker is alive. */
#define GREETING \
    "SET statement_timeout = 0; SELECT pg_advisory_lock_shared(0, hashtext('sherpa presence'))"

struct Lookout {
    Store *store;
    Db *db;
    int wake_fd;
    int held;        /* the post that it has */
    int asked;       /* the one for which its statement is waiting */
    double spoke_at; /* last, on clock_monotonic */
};

Lookout *lookout_new(Store *store)
{
    return g_memdup2(&(Lookout){store, .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
                     sizeof(Lookout));
}

void lookout_disconnect(Lookout *lookout)
{
    g_clear_pointer(&lookout->db, db_close);
    lookout->held = lookout->asked = NO_POST;
}

void lookout_free(Lookout *lookout)
{
    db_close(lookout->db);
    close(lookout->wake_fd);
    g_free(lookout);
}

static int post_of(const Json *nodes)
{
    g_autofree char *names = json_first(nodes) ? json_print(nodes) : NULL;
    return names ? (int)(g_str_hash(names) % G_MAXINT) + 1 : NO_POST;
}

static bool review_post(Lookout *lookout, int wanted, bool has_claimed)
{
    bool may_stay = lookout->held == wanted;
    if (!lookout->held ||
        (may_stay && !has_claimed && clock_monotonic() < lookout->spoke_at + SPEAK_SEC))
        return true;
    lookout->spoke_at = clock_monotonic();
    if (may_stay && !has_claimed)
        return db_run(lookout->db, NULL, "SELECT");
    g_autoptr(Json) row =
        db_row(lookout->db, NULL, "SELECT leave_post(%d, %d) AS stays", lookout->held, may_stay);
    lookout->held = json_get_bool(row, "stays") ? wanted : NO_POST;
    return row != NULL;
}

static bool ask_for_post(Lookout *lookout, int wanted)
{
    if (!wanted || lookout->held || lookout->asked)
        return true;
    lookout->asked = wanted;
    return db_send(lookout->db, NULL, "SELECT take_post(%d, %d) AS taken", wanted, SILENCE_MS);
}

static bool take_answer(Lookout *lookout)
{
    g_autoptr(Json) row = db_receive(lookout->db, NULL);
    lookout->held = json_get_bool(row, "taken") ? lookout->asked : NO_POST;
    lookout->asked = NO_POST;
    lookout->spoke_at = clock_monotonic();
    return row != NULL;
}

static bool was_woken(const Lookout *lookout)
{
    return eventfd_read(lookout->wake_fd, &(eventfd_t){0}) == 0;
}

static bool names_any(char *const *payloads, const Json *nodes)
{
    while (*payloads && !json_has_text(nodes, *payloads))
        payloads++;
    return *payloads != NULL;
}

/* False if the connection has failed. */
static bool watch(Lookout *lookout, const Json *nodes, bool has_claimed, double seconds)
{
    int wanted = post_of(nodes);
    if (!review_post(lookout, wanted, has_claimed))
        return false;
    double deadline = clock_monotonic() + seconds;
    while (clock_monotonic() < deadline) {
        double left = MAX(deadline - clock_monotonic(), 0) + 0.001; /* poll rounds down */
        g_auto(GStrv) ready = ask_for_post(lookout, wanted)
                                  ? db_wait(lookout->db, lookout->wake_fd, left, NULL)
                                  : NULL;
        bool is_answered = ready && lookout->asked && db_has_answer(lookout->db);
        if (!ready || (is_answered && !take_answer(lookout)))
            return false;
        if (was_woken(lookout) || (is_answered && lookout->held) || names_any(ready, nodes))
            break;
    }
    return true;
}

void lookout_wait(Lookout *lookout, const Json *nodes, bool has_claimed, double seconds)
{
    bool is_new = !lookout->db;
    if (is_new)
        lookout->db = store_connect(lookout->store, NULL);
    if (lookout->db && (!is_new || db_script(lookout->db, GREETING, NULL)) &&
        watch(lookout, nodes, has_claimed, seconds))
        return;
    lookout_disconnect(lookout);
    poll(&(struct pollfd){lookout->wake_fd, POLLIN}, 1, is_new ? RECONNECT_MS : 0);
    was_woken(lookout);
}

void lookout_wake(Lookout *lookout)
{
    eventfd_write(lookout->wake_fd, 1);
}
