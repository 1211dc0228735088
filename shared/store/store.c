#include "store/store.h"

#include "base/lock.h"

/* A transaction takes about a millisecond, so a few connections serve hundreds of threads. */
#define POOL_SIZE 8
/* A stalled transaction must be over while the leases that it blocks can still be renewed. */
#define PATIENCE_SHARE_OF_LEASE (1.0 / 3)

struct Store {
    const Config *config;
    GMutex lock; /* guards the fields below */
    GCond returned;
    GQueue idle;
    int lent;
};

Store *store_new(const Config *config)
{
    Store *store = g_new0(Store, 1);
    store->config = config;
    return store;
}

void store_free(Store *store)
{
    if (store)
        g_queue_clear_full(&store->idle, (GDestroyNotify)db_close);
    g_free(store);
}

const Config *store_config(const Store *store)
{
    return store->config;
}

Db *store_connect(Store *store, GError **error)
{
    return db_connect(store->config->database_url,
                      store->config->lease_sec * PATIENCE_SHARE_OF_LEASE, error);
}

static bool reserve(Store *store, Db **idle, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + store->config->lease_sec * G_TIME_SPAN_SECOND;
    WITH_LOCK(&store->lock);
    while (store->lent == POOL_SIZE) {
        if (!g_cond_wait_until(&store->returned, &store->lock, deadline))
            return fail(error, FAULT_UNAVAILABLE, "PostgreSQL is too slow to answer");
    }
    store->lent++;
    *idle = g_queue_pop_head(&store->idle);
    return true;
}

Db *store_borrow(Store *store, Session *session, GError **error)
{
    if (!reserve(store, &session->db, error))
        return NULL;
    session->store = store;
    if (session->db && !db_is_reusable(session->db))
        g_clear_pointer(&session->db, db_close);
    if (!session->db)
        session->db = store_connect(store, error);
    return session->db;
}

Db *store_begin(Store *store, Session *session, GError **error)
{
    Db *db = store_borrow(store, session, error);
    return db && db_begin(db, error) ? db : NULL;
}

Json *store_rows(Store *store, GError **error, const char *sql, ...)
{
    g_auto(Session) session = {0};
    Db *db = store_borrow(store, &session, error);
    va_list arguments;
    va_start(arguments, sql);
    Json *rows = db ? db_rows_va(db, error, sql, arguments) : NULL;
    va_end(arguments);
    return rows;
}

bool store_answers(Store *store, GError **error)
{
    g_autoptr(Json) rows = store_rows(store, error, "SELECT");
    return rows != NULL;
}

void session_end(Session *session)
{
    Store *store = g_steal_pointer(&session->store);
    if (!store)
        return;
    if (session->db)
        db_roll_back(session->db);
    WITH_LOCK(&store->lock);
    if (session->db)
        g_queue_push_head(&store->idle, g_steal_pointer(&session->db));
    store->lent--;
    g_cond_signal(&store->returned);
}
