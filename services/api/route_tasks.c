/* Submitting tasks and reading them back. */
#include "api/call.h"
#include "api/present.h"
#include "api/submit.h"
#include "base/text.h"
#include "store/tasks.h"
#include "store/views.h"

#define DEFAULT_TASKS 50
#define MAX_TASKS 200
#define DEFAULT_LOG_LINES 1000
#define MAX_LOG_LINES 10000
#define MAX_POSITION 1e15

Json *route_submit(Call *call, GError **error)
{
    g_autoptr(GString) body = http_read_body(call->http, SUBMIT_MAX_BYTES, error);
    if (!body)
        return NULL;
    Delivery delivery = {body->str, body->len, http_header(call->http, "Idempotency-Key")};
    g_autofree char *id = submit_task(call->store, &delivery, error);
    return id ? call_queued(id) : NULL;
}

Json *route_delete(Call *call, GError **error)
{
    if (!tasks_forget(call->store, call->id, error))
        return NULL;
    Json *reply = json_object();
    json_set_bool(reply, "ok", true);
    return reply;
}

/* The overview and the children are read apart. The children decide, so that both agree. */
static void recount(Json *overview, const Json *rows)
{
    Json *statuses = json_set(overview, "statuses", json_object());
    json_each (row, rows)
        json_add_number(statuses, json_get_text(row, "status"), 1);
}

Json *route_task(Call *call, GError **error)
{
    double log_chars = call->config->log_chars;
    if (!call_number(call, "log_chars", 0, log_chars, &log_chars, error))
        return NULL;
    g_autoptr(Json) rows = tasks_jobs(call->store, call->id, (int)log_chars, error);
    if (!rows)
        return NULL;
    if (json_first(rows) && g_str_equal(json_get_text(json_first(rows), "id"), call->id))
        return present_child(json_first(rows), call->config);

    g_autoptr(Json) overview = tasks_overview(call->store, call->id, error);
    if (!overview)
        return NULL;
    recount(overview, rows);
    Json *children = json_array();
    json_each (row, rows)
        json_append(children, present_child(row, call->config));
    return present_task(overview, children);
}

Json *route_tasks(Call *call, GError **error)
{
    double limit = DEFAULT_TASKS;
    TaskQuery query = {MAX_POSITION, .repo = g_hash_table_lookup(call->query, "repo")};
    if (!call_number(call, "limit", 1, MAX_TASKS, &limit, error) ||
        !call_number(call, "cursor", 0, MAX_POSITION, &query.before, error) ||
        !call_word(call, "status", STRINGS("running", "success", "error"), &query.status, error))
        return NULL;
    /* One more than is asked for tells whether there is another page. */
    query.limit = (int)limit + 1;
    g_autoptr(Json) overviews = tasks_overviews(call->store, query, error);
    if (!overviews)
        return NULL;

    Json *items = json_array();
    const Json *last = NULL;
    for (const Json *row = json_first(overviews); row && limit-- > 0; row = row->next)
        json_append(items, present_list_item(last = row));
    g_autofree char *cursor =
        last && last->next ? g_strdup_printf("%.0f", json_get_number(last, "position")) : NULL;
    Json *page = call_items(items);
    json_set_text(page, "next_cursor", cursor);
    return page;
}

Json *route_progress(Call *call, GError **error)
{
    g_autoptr(Json) jobs = views_progress(call->store, call->id, error);
    if (jobs && !json_first(jobs))
        fail(error, FAULT_NOT_FOUND, "no task or job has this id");
    json_each (job, jobs) {
        g_autofree char *folder = jobs_folder(call->config, json_get_text(job, "folder"));
        json_set_text(job, "folder", folder);
    }
    return json_first(jobs) ? call_items(g_steal_pointer(&jobs)) : NULL;
}

Json *route_findings(Call *call, GError **error)
{
    g_autoptr(Json) progress = route_progress(call, error);
    Json *findings = progress ? json_array() : NULL;
    json_each (job, json_get(progress, "items")) {
        json_each (finding, json_get(job, "findings"))
            json_set_text(json_append(findings, json_copy(finding)), "job_id",
                          json_get_text(job, "job_id"));
    }
    return call_items(findings);
}

Json *route_logs(Call *call, GError **error)
{
    LogQuery query = {0};
    double limit = DEFAULT_LOG_LINES;
    if (!call_number(call, "after", 0, MAX_POSITION, &query.after, error) ||
        !call_number(call, "limit", 1, MAX_LOG_LINES, &limit, error) ||
        !call_word(call, "level", STRINGS("info", "warn", "error"), &query.level, error) ||
        !call_word(call, "category",
                   STRINGS("workflow", "build", "docker", "opencode", "task", "job", "general"),
                   &query.category, error))
        return NULL;
    query.limit = (int)limit;
    g_autoptr(Json) subject = tasks_identify(call->store, call->id, error);
    return subject ? call_items(views_log(call->store, call->id, query, error)) : NULL;
}
