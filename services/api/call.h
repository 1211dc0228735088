/* One call of the API, as its handler sees it. */
#pragma once

#include "api/console.h"
#include "api/hub.h"
#include "service/service.h"

typedef struct {
    Service *service;
    Hub *hub;
    double started_at; /* Unix time */
    const Console *console;
} Api;

typedef struct {
    const Api *api;
    Store *store;
    const Config *config;
    HttpRequest *http;
    const char *id;   /* the path's {id}, decoded */
    const char *path; /* the path's {path}, decoded; "" if the route has none */
    GHashTable *query;
    bool answered; /* set by a handler that has sent its own reply */
} Call;

/* Returns the body of a 200, or NULL with either an error or `answered` set. */
typedef Json *Handler(Call *call, GError **error);

/* A query parameter that is a whole number, clamped to a range. Leaves *number if it is absent. */
MUST_CHECK bool call_number(const Call *call, const char *name, double minimum, double maximum,
                            double *number, GError **error);

/* The same for a text that may have come from anywhere in the request, or be NULL. */
MUST_CHECK bool call_read_number(const char *text, const char *name, double minimum, double maximum,
                                 double *number, GError **error);

/* A query parameter that is one of a NULL-terminated list of words; NULL if it is absent. */
MUST_CHECK bool call_word(const Call *call, const char *name, const char *const *words,
                          const char **word, GError **error);

/* The job that the call's id names, as a row of tasks_identify. A task must have only one. */
MUST_CHECK Json *call_job(const Call *call, GError **error);

/* {items: ...}, which takes `items` over; NULL for NULL. */
Json *call_items(Json *items);

/* The answer to a submission. */
Json *call_queued(const char *task_id);

Handler route_submit, route_delete, route_task, route_tasks, route_progress, route_logs,
    route_findings;
Handler route_resume, route_stop;
Handler route_events;
Handler route_steps, route_samples;
Handler route_files;
Handler route_approvals, route_approve, route_deny;
Handler route_projects, route_project, route_run_project, route_schedule, route_decide_finding;
Handler route_get_config, route_put_config, route_system, route_openapi;
