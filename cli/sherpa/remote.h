/* Seeing jobs through on a server: the part that `run --server` and `resume ID` share. */
#pragma once

#include "sherpa/client.h"
#include "sherpa/result.h"

typedef struct {
    Client *client;
    const char *server; /* as the user gave it, or NULL */
    const char *id;     /* of the task or the job to follow */
    const char *out;    /* where to copy the results, or NULL to leave them on the server */
    double after;       /* the last log line that need not be shown */
    bool json;
    FailOn fail_on;
} RemoteRun;

/* The jobs that an id names, as views_progress describes them. */
MUST_CHECK Json *remote_progress(Client *client, const char *id, GError **error);

/* The next page of a job's log. */
MUST_CHECK Json *remote_log(Client *client, const char *job_id, double after, GError **error);

/* Posts "stop" or "resume", and returns the reply. An unknown id is an error. */
MUST_CHECK Json *remote_control(Client *client, const char *id, const char *action,
                                const Json *body, GError **error);

/* Adds what result.h needs to know of a job. */
void remote_complete(Client *client, const char *server, Json *job);

/* Shows progress until the jobs end, and prints their results. */
ExitStatus remote_follow(const RemoteRun *run, GError **error);
