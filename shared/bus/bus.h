/*
 * How committed messages reach those who act on them.
 *
 * The bus only announces work; the database owns it. A message may therefore arrive twice, late or
 * never, and none carries more than ids.
 */
#pragma once

#include "store/store.h"

typedef struct Bus Bus;

/* The store must outlive the bus. */
MUST_CHECK Bus *bus_open(Store *store, GError **error);
void bus_close(Bus *bus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bus, bus_close)

/*
 * Publishes `messages`, an array of objects with `topic`, `key` and `value`, keeping the order of
 * those that share a key. Returns how many of the first ones the bus has taken for certain; if that
 * is not all, *error says why. One thread at a time.
 */
MUST_CHECK int bus_publish(Bus *bus, const Json *messages, GError **error);

/* From now on, makes ready each step that is announced for one of `nodes`, an array of names. */
MUST_CHECK bool bus_serve_nodes(Bus *bus, const Json *nodes, GError **error);
