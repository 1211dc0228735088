/* The installation as a whole: its settings, its load and the description of this API. */
#include "api/call.h"
#include "api/log_files.h"
#include "api/present.h"
#include "base/clock.h"
#include "base/text.h"
#include "request/settings.h"
#include "store/installation.h"
#include "store/tasks.h"
#include "store/views.h"

#include <string.h>

#define MAX_SETTINGS_BYTES (64 << 10)

static Json *read_settings(const Call *call, GError **error)
{
    g_autoptr(Json) saved = installation_settings(call->store, error);
    return saved ? settings_in_effect(call->config, saved) : NULL;
}

Json *route_get_config(Call *call, GError **error)
{
    g_autoptr(Json) settings = read_settings(call, error);
    return settings ? settings_for_clients(settings) : NULL;
}

Json *route_put_config(Call *call, GError **error)
{
    g_autoptr(GString) text = http_read_body(call->http, MAX_SETTINGS_BYTES, error);
    g_autoptr(Json) body = text ? json_parse(text->str, (gssize)text->len, error) : NULL;
    g_autoptr(Json) settings = body ? read_settings(call, error) : NULL;
    g_autoptr(Json) changes =
        settings ? settings_changes(body, settings, call->config, error) : NULL;
    if (!changes || !installation_save_settings(call->store, changes, error))
        return NULL;
    Json *reply = json_object();
    json_set_bool(reply, "ok", true);
    return reply;
}

static void add_jobs(Json *system, const Json *census)
{
    const Json *counts = json_set(system, "jobs", present_counts(json_get(census, "statuses")));
    Json *by_kind = json_set(system, "jobs_by_kind", json_object());
    json_set_number(by_kind, "task", json_get_number(census, "tasks"));
    json_set_number(by_kind, "fuzz", json_get_number(counts, "total"));
    json_set(system, "active_jobs", json_copy(json_get(census, "active")));
}

static void add_workers(Json *system, const Json *alive)
{
    Json *workers = json_set(system, "workers", json_object());
    json_set_number(workers, "max", 0);
    json_each (worker, alive)
        json_add_number(workers, "max", json_get_number(worker, "slots"));
    json_set(workers, "items", json_copy(alive));
}

static void add_config(Json *system, const Json *settings)
{
    Json *config = json_set(system, "config", json_object());
    for (const char *const *key = STRINGS("oss_fuzz_dir", "openai_base_url", "openai_api_key_set");
         *key; key++)
        json_set(config, *key, json_copy(json_get(settings, *key)));
    json_set_text(config, "openrouter_model", json_get_text(settings, "openai_model"));
}

Json *route_system(Call *call, GError **error)
{
    g_autoptr(Json) settings = route_get_config(call, error);
    g_autoptr(Json) census = settings ? tasks_census(call->store, error) : NULL;
    g_autoptr(Json) workers = census ? installation_workers(call->store, error) : NULL;
    Json *queue = workers ? views_queue(call->store, error) : NULL;
    if (!queue)
        return NULL;

    double now = clock_unix();
    g_autofree char *iso = text_from_unix_time(now);
    Json *system = json_object();
    json_set_bool(system, "ok", true);
    json_set_text(system, "version", SHERPA_VERSION);
    json_set_number(system, "server_time", now);
    json_set_text(system, "server_time_iso", iso);
    json_set_number(system, "uptime_sec", now - call->api->started_at);
    add_jobs(system, census);
    add_workers(system, workers);
    json_set(system, "queue", queue);
    json_set(system, "logs", log_files_describe(call->config->job_log_dir));
    add_config(system, settings);
    return system;
}

extern const char embedded_openapi_json[];

Json *route_openapi(Call *call, GError **error G_GNUC_UNUSED)
{
    http_send(call->http, 200, "application/json", embedded_openapi_json,
              strlen(embedded_openapi_json));
    call->answered = true;
    return NULL;
}
