/* sherpa-api is the service that is always on: it takes tasks, relays the outbox and tidies up. */
#include "api/call.h"
#include "api/gate.h"
#include "api/intake.h"
#include "api/janitor.h"
#include "api/relay.h"
#include "api/routes.h"
#include "base/clock.h"

#include <sys/resource.h>

#define DEFAULT_LISTEN "127.0.0.1:8000"
/* Beside one for each event stream, so that streams can never starve a probe. */
#define REQUEST_THREADS 64

static bool check_exposure(const Config *config, GError **error)
{
    const char *listen = *config->listen ? config->listen : DEFAULT_LISTEN;
    return *config->api_token || gate_is_loopback(listen) ||
           g_ascii_strcasecmp(listen, "off") == 0 ||
           fail(error, FAULT_INVALID,
                "SHERPA_LISTEN is %s, which is not loopback; set SHERPA_API_TOKEN too", listen);
}

/* Each client takes a descriptor, and another while it downloads a file. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool work(Service *service, GError **error)
{
    g_autoptr(Bus) bus =
        service_await_database(service, error) ? bus_open(service->store, error) : NULL;
    if (!bus)
        return false;
    g_autoptr(Relay) relay G_GNUC_UNUSED = relay_start(service, bus);
    intake_start(bus);
    service->ready = true;
    janitor_run(service);
    return true;
}

static bool serve(GError **error)
{
    g_autoptr(Service) service = service_open(error);
    if (!service || !check_exposure(service->config, error))
        return false;
    g_autoptr(Console) console = console_load();
    Api api = {service, hub_start(service), clock_unix(), console};
    HttpHandler handler = {routes_answer, routes_body_limit, &api,
                           REQUEST_THREADS + service->config->max_event_streams};
    allow_many_files();
    bool served = service_listen(service, DEFAULT_LISTEN, handler, error) && work(service, error);

    stop_request(&service->stop);
    g_clear_pointer(&service->http, http_stop);
    hub_stop(api.hub);
    return served;
}

int main(int argc, char **argv)
{
    service_parse_options("Serves Sherpa's HTTP API, and keeps its queue in order.", NULL, argc,
                          argv);
    g_autoptr(GError) error = NULL;
    return service_exit_status(serve(&error) ? NULL : error);
}
