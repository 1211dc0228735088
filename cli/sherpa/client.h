/* Calls to a Sherpa's HTTP API. A server that does not answer fails with FAULT_UNAVAILABLE. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Client Client;

/* `server` is the flag's value; if that is NULL, SHERPA_SERVER's. */
MUST_CHECK Client *client_new(const Config *config, const char *server, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Paths are relative to /api/, and must already be percent-encoded. */
MUST_CHECK Json *client_get(Client *client, GError **error, const char *path, ...)
    G_GNUC_PRINTF(3, 4);

/* `body` may be NULL. With a `key`, a request that got no reply is safely sent again. */
MUST_CHECK Json *client_post(Client *client, const char *path, const Json *body, const char *key,
                             GError **error);

/* The bytes of a reply that need not be JSON. */
MUST_CHECK GString *client_fetch(Client *client, const char *path, GError **error);

/* Checks that a text is the id of a task or job, and returns it as the API writes it. */
MUST_CHECK char *client_read_id(const char *text, GError **error);
