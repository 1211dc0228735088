/*
 * The only door to libpq.
 *
 * A statement is written like a printf format, so that the compiler checks its values, but they
 * travel as bound parameters and never become SQL: %s is text (NULL is SQL's NULL), %d an int or a
 * bool, %f a double and %p a Json. Rows come back as JSON objects.
 *
 * A lost connection, a timeout or a deadlock fails with FAULT_UNAVAILABLE, and is worth trying
 * again. If that happens during a commit, the transaction may or may not have taken effect.
 * A connection serves one thread at a time.
 */
#pragma once

#include "base/json.h"

typedef struct Db Db;

/* For a statement whose loss in a crash of the database does no harm: it waits for no disk. */
#define DB_UNHURRIED "set_config('synchronous_commit', 'off', true)"

/* No statement, and no pause within a transaction, may last longer than `patience_sec`. */
MUST_CHECK Db *db_connect(const char *url, double patience_sec, GError **error);
void db_close(Db *db);

/* Whether the connection is alive and outside a transaction. */
bool db_is_reusable(Db *db);

/*
 * Within a transaction the statement waits, and travels with the next one that returns rows, or
 * with the commit. Only then does it take its locks, and only then is its failure reported.
 */
MUST_CHECK bool db_run(Db *db, GError **error, const char *sql, ...) G_GNUC_PRINTF(3, 4);
/* An array of the rows. */
MUST_CHECK Json *db_rows(Db *db, GError **error, const char *sql, ...) G_GNUC_PRINTF(3, 4);
MUST_CHECK Json *db_rows_va(Db *db, GError **error, const char *sql, va_list arguments);
/* The first row. Fails with FAULT_NOT_FOUND if there is none. */
MUST_CHECK Json *db_row(Db *db, GError **error, const char *sql, ...) G_GNUC_PRINTF(3, 4);

/*
 * db_row in parts, for a statement that may wait long: db_wait returns when the answer comes. Until
 * that is received, the connection takes no other statement.
 */
MUST_CHECK bool db_send(Db *db, GError **error, const char *sql, ...) G_GNUC_PRINTF(3, 4);
bool db_has_answer(Db *db);
MUST_CHECK Json *db_receive(Db *db, GError **error);

/* Runs statements that take no values. */
MUST_CHECK bool db_script(Db *db, const char *sql, GError **error);

MUST_CHECK bool db_begin(Db *db, GError **error);
MUST_CHECK bool db_commit(Db *db, GError **error);
/* Ends the transaction, if there is one. */
void db_roll_back(Db *db);

/*
 * Waits until a notification has come, `wake_fd` (or -1) is readable, or the time is up, and
 * returns the payloads that came, each once.
 */
MUST_CHECK GStrv db_wait(Db *db, int wake_fd, double seconds, GError **error);
