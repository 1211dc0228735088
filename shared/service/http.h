/*
 * The only door to civetweb: one handler gets every request, each on a thread of its own.
 * Nothing is served from disk and no cross-origin request is approved.
 */
#pragma once

#include "base/json.h"

typedef struct {
    const char *method;
    const char *path; /* still percent-encoded, so that %2F is no separator */
    struct mg_connection *connection;
} HttpRequest;

/* It must answer the request. */
typedef void HttpHandler(HttpRequest *request, void *context);

typedef struct HttpServer HttpServer;

/* `listen` is "address:port"; port 0 takes a free one. */
MUST_CHECK HttpServer *http_start(const char *listen, int threads, HttpHandler *handler,
                                  void *context, GError **error);
int http_port(const HttpServer *server);
/* Waits for the handlers that are running. */
void http_stop(HttpServer *server);

void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size);
void http_send_json(HttpRequest *request, int status, const Json *body);
/* Answers {error: code, detail: sentence}. */
void http_send_error(HttpRequest *request, int status, const char *code, const char *detail);
