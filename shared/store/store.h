/*
 * The database that owns all state, as a pool of connections that threads share.
 *
 * Locks are taken in one order: the task's row, the job's, its open steps', the job's log and its
 * project's.
 * Whoever skips the first ones, as a claim does, never goes back for them.
 */
#pragma once

#include "config/config.h"
#include "store/db.h"

typedef struct Store Store;

/* Connects only when first used. The settings must outlive the store. */
Store *store_new(const Config *config);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

const Config *store_config(const Store *store);

MUST_CHECK bool store_answers(Store *store, GError **error);

/* Brings the schema up to date. Any number of processes may do so at once. */
MUST_CHECK bool store_migrate(Store *store, GError **error);

/* db_rows for a statement that is a transaction by itself. */
MUST_CHECK Json *store_rows(Store *store, GError **error, const char *sql, ...) G_GNUC_PRINTF(3, 4);

/* A connection on loan. Declare it as: g_auto(Session) session = {0}; */
typedef struct {
    Store *store;
    Db *db;
} Session;

/* Each returns the session's connection, or NULL. store_begin also starts a transaction. */
MUST_CHECK Db *store_borrow(Store *store, Session *session, GError **error);
MUST_CHECK Db *store_begin(Store *store, Session *session, GError **error);

/* Gives the connection back, and rolls back whatever was not committed. */
void session_end(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_end)

/* A connection outside the pool, for locks and notifications that last. The caller closes it. */
MUST_CHECK Db *store_connect(Store *store, GError **error);
