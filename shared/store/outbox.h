/* The relay's side of the outbox, on a connection of its own. */
#pragma once

#include "store/db.h"

#define OUTBOX_BATCH_ROWS 500

/*
 * Tries to become the one relay. Two would reorder a task's events. The role lasts as long as the
 * connection, which the server closes after `idle_sec` of silence so that a frozen relay loses it.
 */
MUST_CHECK bool outbox_lead(Db *db, double idle_sec, bool *leading, GError **error);

/* The oldest rows, with all their columns. Ids can commit out of order: keep no cursor. */
MUST_CHECK Json *outbox_peek(Db *db, GError **error);

/* Deletes rows, given an array of their ids, once the bus has taken them. */
MUST_CHECK bool outbox_delete(Db *db, const Json *ids, GError **error);
