#include "bus/backend.h"

#include "store/journal.h"
#include "store/steps.h"
#include "workflow/node.h"

#define MAX_ANNOUNCEMENT_BYTES 4096

Bus *bus_open(Store *store, GError **error)
{
    return *store_config(store)->kafka_brokers ? kafka_bus_open(store, error)
                                               : postgres_bus_open(store);
}

void bus_close(Bus *bus)
{
    bus->backend->close(bus);
}

int bus_publish(Bus *bus, const Json *messages, Waiter waiter, GError **error)
{
    return bus->backend->publish(bus, messages, waiter, error);
}

void bus_consume(Bus *bus, const char *topic, RecordHandler *handler, BatchHandler *batch_or_null)
{
    if (bus->backend->consume)
        bus->backend->consume(bus, topic, handler, batch_or_null);
}

static bool take_announcement(const Record *record, Store *store, GError **error)
{
    if (record->value_size > MAX_ANNOUNCEMENT_BYTES)
        return fail(error, FAULT_INVALID, "it has %zu bytes, and an announcement at most %d",
                    record->value_size, MAX_ANNOUNCEMENT_BYTES);
    return steps_mark_ready(store, record->value, record->value_size, error);
}

static bool take_announcements(const Record *records, int count, Store *store)
{
    g_autoptr(Json) announcements = json_array();
    for (const Record *record = records; record < records + count; record++) {
        Json *announcement = record->value_size <= MAX_ANNOUNCEMENT_BYTES
                                 ? steps_read_announcement(record->value, record->value_size, NULL)
                                 : NULL;
        if (!announcement)
            return false;
        json_append(announcements, announcement);
    }
    return steps_try_marking_ready(store, announcements);
}

bool bus_serve_nodes(Bus *bus, const Json *nodes, GError **error)
{
    json_each (name, nodes) {
        Node node;
        if (!node_parse(json_text(name), &node, error))
            return false;
        g_autofree char *topic = g_strconcat(TOPIC_STEP_PREFIX, node_name(node), NULL);
        bus_consume(bus, topic, take_announcement, take_announcements);
    }
    return true;
}
