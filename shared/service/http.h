/*
 * The only door to libmicrohttpd. One thread waits on every client, and a handler gets a thread
 * only once its request has arrived whole, so a slow or idle client holds nobody up.
 * It serves nothing from disk by itself, and no cross-origin request is approved.
 */
#pragma once

#include "base/json.h"

/* Connections beyond one for each thread. One more closes the one that has waited longest. */
#define HTTP_MAX_CLIENTS 512

typedef struct {
    const char *method;
    const char *path;  /* with no slash at its end; still encoded, so that %2F is no separator */
    const char *query; /* still encoded, and "" if there is none */
    bool immutable;    /* set by a handler whose reply may be cached for good; no other is stored */
} HttpRequest;

typedef struct {
    /* It must answer the request, and may block. A reply to HEAD loses its body on the way. */
    void (*answer)(HttpRequest *request, void *context);
    /* How large a body to keep for `answer`, judged by the headers without blocking; NULL for 0. */
    size_t (*body_limit)(const HttpRequest *request, void *context);
    void *context;
    int threads;
} HttpHandler;

typedef struct HttpServer HttpServer;

/* `listen` is "address:port"; port 0 takes a free one. */
MUST_CHECK HttpServer *http_start(const char *listen, HttpHandler handler, GError **error);
int http_port(const HttpServer *server);
/* Waits for the handlers that are running. */
void http_stop(HttpServer *server);

/* NULL if the request has none of that name. */
const char *http_header(const HttpRequest *request, const char *name);

/* The whole body, unpacked. One of more than `limit` bytes fails with FAULT_TOO_LARGE. */
MUST_CHECK GString *http_read_body(HttpRequest *request, size_t limit, GError **error);

/* Adds a header to the reply. The value must be Sherpa's own text. */
void http_add_header(HttpRequest *request, const char *name, const char *value);

/* None of these waits for the client. */
void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size);
void http_send_json(HttpRequest *request, int status, const Json *body);
/* Answers {error: code, detail: sentence}. */
void http_send_error(HttpRequest *request, int status, const char *code, const char *detail);
/* Sends the first `size` bytes of an open file, and takes `fd` over. */
void http_send_file(HttpRequest *request, const char *type, int fd, size_t size);

/*
 * A reply of unknown length. http_stream waits until the client has taken the text before, and
 * returns false once it has gone. "" ends the reply; without that the client sees it cut.
 */
void http_begin_stream(HttpRequest *request, const char *type);
bool http_stream(HttpRequest *request, const char *text);
