/*
 * A client of the Docker Engine API, and this module's only door to libcurl.
 *
 * An answer of 404 fails with FAULT_NOT_FOUND, any other refusal with the fault that its text
 * points to, and no answer with FAULT_DOCKER_AWAY. An engine belongs to one thread.
 */
#pragma once

#include "base/json.h"
#include "base/stop.h"

typedef struct Engine Engine;

/* Reaches the daemon at a unix:// or tcp:// address, and agrees on a version of the API. */
MUST_CHECK Engine *engine_connect(const char *address, GError **error);
void engine_close(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_close)

/* One short exchange. `body` may be NULL, and an answer without a body gives an empty object. */
MUST_CHECK Json *engine_ask(Engine *engine, const char *method, const Json *body, GError **error,
                            const char *path_format, ...) G_GNUC_PRINTF(5, 6);

typedef struct {
    const char *method;
    const char *path; /* with its query, and without the version */
    const Json *json; /* the body, or */
    GBytes *archive;  /* a tar file as the body, or neither */
    /* Gets the body of a successful answer as it comes, and returns false if it is malformed. */
    bool (*on_data)(const char *bytes, size_t size, void *context);
    void *context;
} EngineRequest;

/* An exchange that may last. It makes progress only inside these functions. */
typedef struct EngineCall EngineCall;

EngineCall *engine_call_start(Engine *engine, const EngineRequest *request);

/* Works for up to `seconds`, or until something has happened. */
MUST_CHECK bool engine_call_advance(EngineCall *call, double seconds, GError **error);
bool engine_call_is_finished(const EngineCall *call);

/* Waits until the daemon has accepted the request. */
MUST_CHECK bool engine_call_await_answer(EngineCall *call, GError **error);
MUST_CHECK bool engine_call_await_end(EngineCall *call, const Stop *stop, GError **error);

/* Hangs up. */
void engine_call_free(EngineCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EngineCall, engine_call_free)

/* Appends "name=value" to a path's query, escaped. */
void engine_add_query(GString *path, const char *name, const char *value);

/* The version to speak, from the daemon's answer to /version. */
char *engine_choose_version(const Json *offer);

/* The fault that a message of the daemon's points to, or `otherwise`. */
Fault engine_classify(const char *message, Fault otherwise);
