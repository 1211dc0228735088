/* What a kind of bus provides. Its own struct begins with a Bus. */
#pragma once

#include "bus/bus.h"

typedef struct {
    int (*publish)(Bus *bus, const Json *messages, GError **error);
    bool (*serve_nodes)(Bus *bus, const Json *nodes, GError **error);
    void (*close)(Bus *bus);
} BusBackend;

struct Bus {
    const BusBackend *backend;
    Store *store;
};

Bus *postgres_bus_open(Store *store);
