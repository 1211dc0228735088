/* What a kind of bus provides. Its own struct begins with a Bus. */
#pragma once

#include "bus/bus.h"

typedef struct {
    int (*publish)(Bus *bus, const Json *messages, Waiter waiter, GError **error);
    /* NULL for a bus that has no topics to read. */
    void (*consume)(Bus *bus, const char *topic, RecordHandler *handler, BatchHandler *batch);
    void (*close)(Bus *bus);
} BusBackend;

struct Bus {
    const BusBackend *backend;
    Store *store;
};

Bus *postgres_bus_open(Store *store);
MUST_CHECK Bus *kafka_bus_open(Store *store, GError **error);
