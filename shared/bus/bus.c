#include "bus/backend.h"

Bus *bus_open(Store *store, GError **error G_GNUC_UNUSED)
{
    return postgres_bus_open(store);
}

void bus_close(Bus *bus)
{
    bus->backend->close(bus);
}

int bus_publish(Bus *bus, const Json *messages, GError **error)
{
    return bus->backend->publish(bus, messages, error);
}

bool bus_serve_nodes(Bus *bus, const Json *nodes, GError **error)
{
    return bus->backend->serve_nodes(bus, nodes, error);
}
