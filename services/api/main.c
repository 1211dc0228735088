/* sherpa-api is the service that is always on: it relays the outbox and keeps the queue in order.
 */
#include "api/janitor.h"
#include "api/relay.h"

#define HTTP_THREADS 4

static bool serve(GError **error)
{
    g_autoptr(Service) service = service_open(error);
    if (!service ||
        !service_listen(service, "127.0.0.1:8000", HTTP_THREADS, service_answer_probe, service,
                        error) ||
        !service_await_database(service, error))
        return false;
    g_autoptr(Bus) bus = bus_open(service->store, error);
    if (!bus)
        return false;

    g_autoptr(Relay) relay G_GNUC_UNUSED = relay_start(service, bus);
    service->ready = true;
    janitor_run(service);
    return true;
}

int main(int argc, char **argv)
{
    service_parse_options("Relays Sherpa's outbox and keeps its queue in order.", NULL, argc, argv);
    g_autoptr(GError) error = NULL;
    return service_exit_status(serve(&error) ? NULL : error);
}
