/* One repository over all its jobs: what it remembers, what its user decides, and its schedule. */
#include "api/call.h"
#include "api/submit.h"
#include "base/text.h"
#include "request/fields.h"
#include "store/projects.h"
#include "workflow/project.h"

#define MAX_BODY_BYTES (64 << 10)
#define MIN_EVERY_SEC 60

static Json *present_finding(const Json *entry)
{
    Json *finding = json_object();
    const char *const *key =
        STRINGS("id", "verdict", "kind", "severity", "function", "file", "line", "first_job",
                "first_seen", "last_job", "last_id", "last_seen", "if_false");
    for (; *key; key++)
        json_set(finding, *key, json_copy(json_get(entry, *key)));
    json_set_text(finding, "state", project_standing(entry));
    json_set_text(finding, "decision", json_get_text(entry, "decision"));
    return finding;
}

/* Replaces the stored entries by the count of each state, and returns them as clients see them. */
static Json *count_states(Json *project)
{
    Json *findings = json_array();
    Json *states = json_set(project, "states", json_object());
    json_each (entry, json_get(project, "findings")) {
        json_add_number(states, project_standing(entry), 1);
        json_append(findings, present_finding(entry));
    }
    json_remove(project, "findings");
    return findings;
}

Json *route_projects(Call *call, GError **error)
{
    Json *projects = projects_list(call->store, error);
    json_each (project, projects)
        json_free(count_states(project));
    return call_items(projects);
}

Json *route_project(Call *call, GError **error)
{
    Json *project = projects_get(call->store, call->id, error);
    if (project)
        json_set(project, "findings", count_states(project));
    return project;
}

Json *route_run_project(Call *call, GError **error)
{
    g_autoptr(Json) project = projects_get(call->store, call->id, error);
    const char *key = http_header(call->http, "Idempotency-Key");
    g_autofree char *id =
        project ? submit_job(call->store, json_get(project, "request"), key, error) : NULL;
    return id ? call_queued(id) : NULL;
}

/* The body's one field, which it must have. */
static Json *read_field(const Call *call, Field field, GError **error)
{
    g_autoptr(GString) text = http_read_body(call->http, MAX_BODY_BYTES, error);
    g_autoptr(Json) body = text ? json_parse(text->str, (gssize)text->len, error) : NULL;
    if (body && !(json_is_object(body) && json_get(body, field.name))) {
        fail(error, FAULT_INVALID, "the body must be an object with the field %s", field.name);
        return NULL;
    }
    return body ? fields_read(body, (Field[]){field, {0}}, error) : NULL;
}

Json *route_schedule(Call *call, GError **error)
{
    g_autoptr(Json) body =
        read_field(call, (Field){"every_sec", FIELD_WHOLE, FIELD_MAX_SECONDS}, error);
    int every_sec = json_get_int(body, "every_sec");
    if (every_sec > 0 && every_sec < MIN_EVERY_SEC) {
        fail(error, FAULT_INVALID, "every_sec must be at least %d, or 0 for no schedule",
             MIN_EVERY_SEC);
        return NULL;
    }
    return body && projects_schedule(call->store, call->id, every_sec, error)
               ? route_project(call, error)
               : NULL;
}

Json *route_decide_finding(Call *call, GError **error)
{
    const char *const *decisions = STRINGS("", PROJECT_ACCEPTED, PROJECT_NOT_A_BUG);
    g_autoptr(Json) body = read_field(call, (Field){"decision", FIELD_TEXT}, error);
    const char *decision = json_get_text(body, "decision");
    if (!g_strv_contains(decisions, decision)) {
        fail(error, FAULT_INVALID,
             "decision must be " PROJECT_ACCEPTED " or " PROJECT_NOT_A_BUG
             ", or empty to withdraw one");
        return NULL;
    }
    return body && projects_decide(call->store, call->id, call->path, decision, error)
               ? route_project(call, error)
               : NULL;
}
