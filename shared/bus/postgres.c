/* The bus with no broker: whoever publishes an announcement makes the step ready itself. */
#include "bus/backend.h"

#include "store/journal.h"
#include "store/steps.h"

#include <string.h>

/* Events need no carrying, since their readers find them in the database. */
static int publish(Bus *bus, const Json *messages, Waiter waiter G_GNUC_UNUSED, GError **error)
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

static void close_bus(Bus *bus)
{
    g_free(bus);
}

Bus *postgres_bus_open(Store *store)
{
    static const BusBackend backend = {.publish = publish, .close = close_bus};
    return g_memdup2(&(Bus){&backend, store}, sizeof(Bus));
}
