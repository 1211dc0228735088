/*
 * How committed messages reach those who act on them: through Kafka if SHERPA_KAFKA_BROKERS is set,
 * else through the database alone.
 *
 * The bus only announces work; the database owns it. A message may therefore arrive twice, late or
 * never, and none carries more than ids.
 */
#pragma once

#include "store/store.h"

typedef struct Bus Bus;

/* Needs no broker to answer, and fails only for wrong settings. The store must outlive the bus. */
MUST_CHECK Bus *bus_open(Store *store, GError **error);
/* Waits for the handlers that are running, but only briefly for the broker. */
void bus_close(Bus *bus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bus, bus_close)

/* Whoever waits for the broker. It is asked several times a second, and fails to end the wait. */
typedef struct {
    bool (*goes_on)(void *context, GError **error);
    void *context;
} Waiter;

/*
 * Publishes `messages`, an array of rows of the outbox, keeping the order of those that share a
 * key. Returns how many of the first ones the bus has taken for certain; if that is not all, *error
 * says why. An empty array only gets the bus ready. One thread at a time.
 */
MUST_CHECK int bus_publish(Bus *bus, const Json *messages, Waiter waiter, GError **error);

/* Creates Kafka's missing topics, and logs nothing. An open bus does so too, in its own time. */
MUST_CHECK bool bus_create_topics(const Config *config, Waiter waiter, GError **error);

/* What another system may have written: any bytes, and neither part is terminated. */
typedef struct {
    const char *topic;
    int partition;
    gint64 offset;
    gint64 timestamp;
    const char *key; /* NULL if there is none */
    size_t key_size;
    const char *value;
    size_t value_size;
} Record;

/*
 * A record counts as read only once its handler has returned true, or has failed with FAULT_INVALID
 * to have it logged and skipped. After any other failure the handler gets the same record again.
 */
typedef bool RecordHandler(const Record *record, Store *store, GError **error);

/* A quicker way with several records. If it returns false, each goes to the handler. */
typedef bool BatchHandler(const Record *records, int count, Store *store);

/* From now on, handles this replica's share of a topic, on a thread of its own. */
void bus_consume(Bus *bus, const char *topic, RecordHandler *handler, BatchHandler *batch_or_null);

/* From now on, makes ready each step that is announced for one of `nodes`, an array of names. */
MUST_CHECK bool bus_serve_nodes(Bus *bus, const Json *nodes, GError **error);
