/* The bus with no broker: whoever publishes an announcement makes the step ready itself. */
#include "bus/backend.h"

#include "store/journal.h"
#include "store/steps.h"

#include <string.h>

/* Events need no carrying, since their readers find them in the database. */
static int publish(Bus *bus, const Json *messages, GError **error)
{
    int taken = 0;
    json_each (message, messages) {
        const char *value = json_get_text(message, "value");
        if (g_str_has_prefix(json_get_text(message, "topic"), TOPIC_STEP_PREFIX) &&
            !steps_mark_ready(bus->store, value, strlen(value), error))
            break;
        taken++;
    }
    return taken;
}

static bool serve_nodes(Bus *bus G_GNUC_UNUSED, const Json *nodes G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    return true; /* the publisher serves every node */
}

static void close_bus(Bus *bus)
{
    g_free(bus);
}

Bus *postgres_bus_open(Store *store)
{
    static const BusBackend backend = {publish, serve_nodes, close_bus};
    return g_memdup2(&(Bus){&backend, store}, sizeof(Bus));
}
