#include "api/routes.h"

#include "api/call.h"
#include "api/gate.h"
#include "api/submit.h"
#include "base/log.h"

#include <string.h>

/* embedded/openapi.json describes each of these. */
static const struct Route {
    const char *method;
    const char *pattern;
    Handler *handler;
} routes[] = {
    {"POST", "/api/task", route_submit},
    {"GET", "/api/tasks", route_tasks},
    {"GET", "/api/task/{id}", route_task},
    {"DELETE", "/api/task/{id}", route_delete},
    {"POST", "/api/task/{id}/resume", route_resume},
    {"POST", "/api/task/{id}/stop", route_stop},
    {"GET", "/api/task/{id}/progress", route_progress},
    {"GET", "/api/task/{id}/steps", route_steps},
    {"GET", "/api/task/{id}/samples", route_samples},
    {"GET", "/api/task/{id}/events", route_events},
    {"GET", "/api/task/{id}/logs", route_logs},
    {"GET", "/api/task/{id}/findings", route_findings},
    {"GET", "/api/task/{id}/files", route_files},
    {"GET", "/api/task/{id}/files/{path}", route_files},
    {"GET", "/api/projects", route_projects},
    {"GET", "/api/projects/{id}", route_project},
    {"POST", "/api/projects/{id}/run", route_run_project},
    {"PUT", "/api/projects/{id}/schedule", route_schedule},
    {"PUT", "/api/projects/{id}/findings/{path}", route_decide_finding},
    {"GET", "/api/approvals", route_approvals},
    {"POST", "/api/approvals/{id}/approve", route_approve},
    {"POST", "/api/approvals/{id}/deny", route_deny},
    {"GET", "/api/config", route_get_config},
    {"PUT", "/api/config", route_put_config},
    {"GET", "/api/system", route_system},
    {"GET", "/api/openapi.json", route_openapi},
};

static const int statuses[FAULT_COUNT] = {
    [FAULT_INVALID] = 400,
    [FAULT_NOT_FOUND] = 404,
    [FAULT_CONFLICT] = 409,
    [FAULT_TOO_LARGE] = 413,
    [FAULT_QUEUE_FULL] = 429,
    [FAULT_UNAVAILABLE] = 503,
    [FAULT_RESOURCE_EXHAUSTED] = 507,
};

static const struct {
    int status;
    const char *code;
    const char *detail;
} refusals[] = {
    [GATE_NO_TOKEN] = {401, "unauthorized",
                       "the header Authorization must be \"Bearer\" and the API's token"},
    [GATE_FOREIGN_HOST] = {403, "forbidden_host",
                           "the header Host must name loopback, unless SHERPA_API_TOKEN is set"},
    [GATE_FOREIGN_ORIGIN] =
        {403, "forbidden_origin",
         "the header Origin must be the API's own, unless SHERPA_API_TOKEN is set"},
};

typedef struct {
    const char *id; /* within the path, still encoded */
    size_t id_length;
    const char *rest;
} Captures;

static bool matches(const char *pattern, const char *path, Captures *captures)
{
    *captures = (Captures){"", 0, ""};
    while (*pattern && *path) {
        if (g_str_has_prefix(pattern, "{path}")) {
            captures->rest = path;
            return true;
        }
        if (g_str_has_prefix(pattern, "{id}")) {
            *captures = (Captures){path, strcspn(path, "/"), ""};
            pattern += strlen("{id}");
            path += captures->id_length;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*pattern && !*path;
}

static void send_failure(HttpRequest *request, const GError *error)
{
    Fault fault = fault_of(error);
    int status = statuses[fault] ? statuses[fault] : 500;
    g_autofree char *detail = fault_explain(error);
    if (status == 500)
        log_error("%s %.200s failed: %s", request->method, request->path, detail);
    if (status == 429 || status == 503)
        http_add_header(request, "Retry-After", "5");
    bool is_of_job = fault == FAULT_NOT_FOUND && !g_str_has_prefix(request->path, "/api/projects");
    http_send_error(request, status, is_of_job ? "job_not_found" : fault_name(fault), detail);
}

static void call_handler(const Api *api, HttpRequest *request, Handler *handler, Captures captures)
{
    g_autofree char *given =
        g_uri_unescape_segment(captures.id, captures.id + captures.id_length, NULL);
    g_autofree char *id = given ? g_ascii_strdown(given, -1) : NULL;
    g_autofree char *path = g_uri_unescape_string(captures.rest, NULL);
    g_autoptr(GHashTable) query =
        g_uri_parse_params(request->query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    Call call = {api, api->service->store, api->service->config, request, id, path, query};

    g_autoptr(GError) error = NULL;
    g_autoptr(Json) reply = NULL;
    if (!id || !path)
        fail(&error, FAULT_INVALID, "the path has a broken percent escape, or %%00");
    else if (!query)
        fail(&error, FAULT_INVALID, "the query must be name=value pairs in UTF-8, joined by &");
    else if (!api->service->ready)
        fail(&error, FAULT_UNAVAILABLE, "the API is still waiting for its database");
    else
        reply = handler(&call, &error);

    if (reply)
        http_send_json(request, 200, reply);
    else if (!call.answered)
        send_failure(request, error);
}

static void dispatch(const Api *api, HttpRequest *request)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    for (const struct Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        Captures captures;
        if (!matches(route->pattern, request->path, &captures))
            continue;
        if (g_str_equal(route->method, method)) {
            call_handler(api, request, route->handler, captures);
            return;
        }
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "",
                               g_str_equal(route->method, "GET") ? "GET, HEAD" : route->method);
    }
    if (allowed->len == 0) {
        http_send_error(request, 404, "not_found", "there is no such route; see /api/openapi.json");
        return;
    }
    g_autofree char *detail = g_strconcat("this route takes only ", allowed->str, NULL);
    http_add_header(request, "Allow", allowed->str);
    http_send_error(request, 405, "method_not_allowed", detail);
}

static GateVerdict judge(const Api *api, const HttpRequest *request)
{
    Caller caller = {http_header(request, "Authorization"), http_header(request, "Host"),
                     http_header(request, "Origin")};
    return gate_judge(api->service->config->api_token, caller);
}

/* No route takes more than a submission, and a stranger's body takes no memory. */
size_t routes_body_limit(const HttpRequest *request, void *context)
{
    return judge(context, request) == GATE_OPEN ? SUBMIT_MAX_BYTES : 0;
}

void routes_answer(HttpRequest *request, void *context)
{
    const Api *api = context;
    if (!g_str_has_prefix(request->path, "/api/") && !g_str_equal(request->path, "/api")) {
        if (!console_answer(api->console, request))
            service_answer_probe(request, api->service);
        return;
    }
    GateVerdict verdict = judge(api, request);
    if (verdict == GATE_NO_TOKEN)
        http_add_header(request, "WWW-Authenticate", "Bearer");
    if (verdict == GATE_OPEN)
        dispatch(api, request);
    else
        http_send_error(request, refusals[verdict].status, refusals[verdict].code,
                        refusals[verdict].detail);
}
