/* What all five services have: settings, the store, signals, probes and metrics. */
#pragma once

#include "base/stop.h"
#include "service/http.h"
#include "service/metrics.h"
#include "store/store.h"

#define SERVICE_EXIT_USAGE 2

typedef struct {
    Config *config;
    Store *store;
    Metrics *metrics;
    HttpServer *http;
    Stop stop;         /* requested by SIGTERM or SIGINT */
    atomic_bool ready; /* set by the service once it takes work */
} Service;

/* Parses the command line, with --help and --version. Exits if it is wrong or asks only for those.
 */
void service_parse_options(const char *summary, const GOptionEntry *entries, int argc, char **argv);

/* Call it before any thread is started: from then on only service_wait receives signals. */
MUST_CHECK Service *service_open(GError **error);
void service_close(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_close)

/* Serves HTTP on SHERPA_LISTEN or, if that is unset, on `fallback`. */
MUST_CHECK bool service_listen(Service *service, const char *fallback, HttpHandler handler,
                               GError **error);

/* Whether the path is /healthz, /readyz or /metrics. */
bool service_is_probe(const char *path);

/* Answers those three. Its context is the service. */
void service_answer_probe(HttpRequest *request, void *context);

/* Waits for the database, however long that takes, and migrates it. */
MUST_CHECK bool service_await_database(Service *service, GError **error);

/* Sleeps on the main thread. Returns false once the service should stop. */
bool service_wait(Service *service, double seconds);

/* Logs why the service ends, unless it was asked to, and returns its exit status. */
int service_exit_status(const GError *error);
