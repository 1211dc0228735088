#include "service/service.h"

#include "base/log.h"
#include "base/text.h"
#include "store/jobs.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_RETRY_SEC 0.25

void service_parse_options(const char *summary, const GOptionEntry *entries, int argc, char **argv)
{
    gboolean version = false;
    const GOptionEntry common[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version"},
        {0},
    };
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    g_autoptr(GOptionContext) options = g_option_context_new(NULL);
    g_option_context_set_summary(options, summary);
    g_option_context_set_description(options, "Settings come from the environment.");
    if (entries)
        g_option_context_add_main_entries(options, entries, NULL);
    g_option_context_add_main_entries(options, common, NULL);

    g_autoptr(GError) error = NULL;
    if (g_option_context_parse(options, &argc, &argv, &error) && argc > 1)
        fail(&error, FAULT_INVALID, "Unexpected argument %s", argv[1]);
    if (error) {
        g_printerr("%s: %s. Try --help.\n", g_get_prgname(), error->message);
        exit(SERVICE_EXIT_USAGE);
    }
    if (version) {
        printf("%s %s\n", g_get_prgname(), SHERPA_VERSION);
        exit(EXIT_SUCCESS);
    }
}

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

Service *service_open(GError **error)
{
    g_autoptr(Config) config = config_load(environ, error);
    if (!config)
        return NULL;
    if (!*config->database_url) {
        fail(error, FAULT_INVALID, "SHERPA_DATABASE_URL is not set; give it PostgreSQL's address");
        return NULL;
    }
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    umask(022); /* a sandbox's user is not ours, and must read what we write */

    Service *service = g_new0(Service, 1);
    service->config = g_steal_pointer(&config);
    service->store = store_new(service->config);
    service->metrics = metrics_new();
    return service;
}

void service_close(Service *service)
{
    http_stop(service->http);
    metrics_free(service->metrics);
    store_free(service->store);
    config_free(service->config);
    g_free(service);
}

bool service_listen(Service *service, const char *fallback, HttpHandler handler, GError **error)
{
    const char *listen = *service->config->listen ? service->config->listen : fallback;
    if (g_ascii_strcasecmp(listen, "off") == 0)
        return true;
    service->http = http_start(listen, handler, error);
    if (!service->http)
        return false;
    g_autoptr(Json) fields = json_object();
    json_set_number(fields, "port", http_port(service->http));
    log_record("info", fields, "listening");
    return true;
}

static bool check_readiness(Service *service, GError **error)
{
    if (stop_requested(&service->stop))
        return fail(error, FAULT_UNAVAILABLE, "the service is stopping");
    if (!service->ready)
        return fail(error, FAULT_UNAVAILABLE, "the service is starting");
    return store_answers(service->store, error);
}

bool service_is_probe(const char *path)
{
    return text_index(STRINGS("/healthz", "/readyz", "/metrics"), path) >= 0;
}

void service_answer_probe(HttpRequest *request, void *context)
{
    Service *service = context;
    g_autoptr(GError) error = NULL;
    bool asks_readiness = g_str_equal(request->path, "/readyz");
    if (!service_is_probe(request->path)) {
        http_send_error(request, 404, "not_found", "there is no such route");
    } else if (text_index(STRINGS("GET", "HEAD"), request->method) < 0) {
        http_add_header(request, "Allow", "GET, HEAD");
        http_send_error(request, 405, "method_not_allowed", "this route takes only GET, HEAD");
    } else if (g_str_equal(request->path, "/metrics")) {
        g_autofree char *page = metrics_render(service->metrics);
        http_send(request, 200, "text/plain; version=0.0.4", page, strlen(page));
    } else if (asks_readiness && !check_readiness(service, &error)) {
        http_send_error(request, 503, "not_ready", error->message);
    } else {
        g_autoptr(Json) body = json_object();
        json_set_bool(body, "ok", true);
        http_send_json(request, 200, body);
    }
}

bool service_await_database(Service *service, GError **error)
{
    Trouble trouble = {0};
    do {
        g_autoptr(GError) cause = NULL;
        if (store_migrate(service->store, &cause) && jobs_renew_all(service->store, &cause))
            return true;
        if (!fault_is(cause, FAULT_UNAVAILABLE))
            return fail_with(error, &cause);
        log_trouble(&trouble, "reaching the database", cause);
    } while (service_wait(service, DATABASE_RETRY_SEC));
    return stop_check(&service->stop, error);
}

bool service_wait(Service *service, double seconds)
{
    sigset_t signals = stop_signals();
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    if (sigtimedwait(&signals, NULL, &time) > 0)
        stop_request(&service->stop);
    return !stop_requested(&service->stop);
}

int service_exit_status(const GError *error)
{
    if (!error || fault_is(error, FAULT_CANCELLED))
        return EXIT_SUCCESS;
    g_autofree char *explanation = fault_explain(error);
    log_error("%s", explanation);
    return fault_is(error, FAULT_INVALID) ? SERVICE_EXIT_USAGE : EXIT_FAILURE;
}
