/*
 * The only door to civetweb: one handler gets every request, each on a thread of its own.
 * It serves nothing from disk by itself, and no cross-origin request is approved.
 */
#pragma once

#include "base/json.h"

typedef struct {
    const char *method;
    const char *path;  /* still percent-encoded, so that %2F is no separator */
    const char *query; /* likewise, and "" if there is none */
    GString *headers;  /* for the reply; see http_add_header */
    bool body_read;
    struct mg_connection *connection;
    bool immutable; /* set by a handler whose reply may be cached for good; no other is stored */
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

/* NULL if the request has none of that name. */
const char *http_header(const HttpRequest *request, const char *name);

/* The whole body. One of more than `limit` bytes fails with FAULT_TOO_LARGE. */
MUST_CHECK GString *http_read_body(HttpRequest *request, size_t limit, GError **error);

/* Adds a header to the reply. The value must be Sherpa's own text. */
void http_add_header(HttpRequest *request, const char *name, const char *value);

void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size);
void http_send_json(HttpRequest *request, int status, const Json *body);
/* Answers {error: code, detail: sentence}. */
void http_send_error(HttpRequest *request, int status, const char *code, const char *detail);
/* Sends the first `size` bytes of an open file. */
void http_send_file(HttpRequest *request, const char *type, int fd, size_t size);

/* A reply of unknown length. http_stream returns false once the client has gone; "" ends it. */
void http_begin_stream(HttpRequest *request, const char *type);
bool http_stream(HttpRequest *request, const char *text);
