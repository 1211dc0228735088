#include "service/http.h"

#include "base/clock.h"
#include "base/text.h"

#include <civetweb.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (16 << 10)
#define BODY_PATIENCE_SEC 30.0
#define LINGER_SEC 2.0

struct HttpServer {
    struct mg_context *context;
    HttpHandler *handler;
    void *handler_context;
};

static bool has_unread_body(const HttpRequest *request)
{
    return !request->body_read && (mg_get_request_info(request->connection)->content_length > 0 ||
                                   http_header(request, "Transfer-Encoding"));
}

/* Closing on a client that is still sending resets the connection, and it never sees the reply. */
static void let_client_finish(const HttpRequest *request)
{
    char discarded[BUFFER_BYTES];
    double deadline = clock_monotonic() + LINGER_SEC;
    while (clock_monotonic() < deadline &&
           mg_read(request->connection, discarded, sizeof discarded) > 0)
        continue;
}

static int dispatch(struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    const HttpServer *server = info->user_data;
    g_autoptr(GString) headers = g_string_new(NULL);
    HttpRequest request = {info->request_method, info->local_uri_raw ? info->local_uri_raw : "",
                           info->query_string ? info->query_string : "", headers,
                           .connection = connection};
    server->handler(&request, server->handler_context);
    if (has_unread_body(&request) && !http_header(&request, "Expect"))
        let_client_finish(&request);
    return 1;
}

/* For requests that civetweb refuses before they reach a handler. */
static int send_own_error(struct mg_connection *connection, int status, const char *message)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    const HttpServer *server = mg_get_user_data(mg_get_context(connection));
    g_autoptr(GString) headers = g_string_new("Connection: close\r\n");
    HttpRequest request = {"", "", "", headers, true, connection};

    /* It takes a method that it does not know for broken HTTP. The handler knows what is allowed.
     */
    if (info->request_method && info->request_uri &&
        text_index(STRINGS("GET", "HEAD", "POST", "PUT", "DELETE"), info->request_method) < 0) {
        g_autofree char *path = g_strndup(info->request_uri, strcspn(info->request_uri, "?"));
        request.method = info->request_method;
        request.path = path;
        server->handler(&request, server->handler_context);
        return 0;
    }
    g_autofree char *detail = g_strconcat("the request is not valid HTTP: ", message, NULL);
    http_send_error(&request, status >= 500 ? 400 : status, "malformed_request", detail);
    return 0;
}

HttpServer *http_start(const char *listen, int threads, HttpHandler *handler, void *context,
                       GError **error)
{
    g_autofree char *thread_count = g_strdup_printf("%d", threads);
    g_autofree HttpServer *server = g_new0(HttpServer, 1);
    server->handler = handler;
    server->handler_context = context;

    char cause[256] = "";
    struct mg_error_data failure = {&(unsigned){0}, cause, sizeof cause};
    struct mg_init_data setup = {
        .callbacks =
            &(struct mg_callbacks){.begin_request = dispatch, .http_error = send_own_error},
        .user_data = server,
        .configuration_options = (const char **)STRINGS(
            "listening_ports", listen, "num_threads", thread_count, "enable_keep_alive", "yes",
            "tcp_nodelay", "1", "decode_url", "no", "request_timeout_ms", "10000"),
    };
    server->context = mg_start2(&setup, &failure);
    if (!server->context) {
        fail(error, FAULT_INVALID,
             "cannot listen on %s (%s); stop what uses the port, or choose another address", listen,
             cause);
        return NULL;
    }
    return g_steal_pointer(&server);
}

int http_port(const HttpServer *server)
{
    struct mg_server_port port = {0};
    mg_get_server_ports(server->context, 1, &port);
    return port.port;
}

void http_stop(HttpServer *server)
{
    if (server)
        mg_stop(server->context);
    g_free(server);
}

const char *http_header(const HttpRequest *request, const char *name)
{
    return mg_get_header(request->connection, name);
}

GString *http_read_body(HttpRequest *request, size_t limit, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    long long promised = mg_get_request_info(request->connection)->content_length;
    bool fits = promised <= (long long)limit;
    if (fits && http_header(request, "Expect"))
        mg_printf(request->connection, "HTTP/1.1 100 Continue\r\n\r\n");

    double deadline = clock_monotonic() + BODY_PATIENCE_SEC;
    int count = has_unread_body(request);
    while (fits && count > 0 && clock_monotonic() < deadline) {
        char buffer[BUFFER_BYTES];
        count = mg_read(request->connection, buffer, sizeof buffer);
        g_string_append_len(body, buffer, MAX(count, 0));
        fits = body->len <= limit;
    }
    request->body_read = fits && count == 0 && (long long)body->len >= promised;
    if (request->body_read)
        return g_steal_pointer(&body);
    if (fits)
        fail(error, FAULT_INVALID, "the body did not arrive whole");
    else
        fail(error, FAULT_TOO_LARGE, "the body is larger than %zu bytes", limit);
    return NULL;
}

void http_add_header(HttpRequest *request, const char *name, const char *value)
{
    g_string_append_printf(request->headers, "%s: %s\r\n", name, value);
}

/* `size` is -1 for a stream. Returns whether the body should follow. */
static bool send_head(HttpRequest *request, int status, const char *type, gssize size)
{
    g_autofree char *length = g_strdup_printf("%zd", size);
    http_add_header(request, size < 0 ? "Transfer-Encoding" : "Content-Length",
                    size < 0 ? "chunked" : length);
    if (size < 0 || has_unread_body(request)) {
        mg_disable_connection_keep_alive(request->connection);
        http_add_header(request, "Connection", "close");
    }
    http_add_header(request, "Cache-Control",
                    request->immutable ? "max-age=31536000, immutable" : "no-store");
    mg_printf(request->connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nX-Content-Type-Options: nosniff\r\n%s\r\n",
              status, mg_get_response_code_text(NULL, status), type, request->headers->str);
    return !g_str_equal(request->method, "HEAD");
}

void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size)
{
    if (send_head(request, status, type, (gssize)size))
        mg_write(request->connection, body, size);
}

void http_send_json(HttpRequest *request, int status, const Json *body)
{
    g_autofree char *text = json_print(body);
    http_send(request, status, "application/json", text, strlen(text));
}

void http_send_error(HttpRequest *request, int status, const char *code, const char *detail)
{
    g_autoptr(Json) body = json_object();
    json_set_text(body, "error", code);
    json_set_text(body, "detail", detail);
    http_send_json(request, status, body);
}

void http_send_file(HttpRequest *request, const char *type, int fd, size_t size)
{
    if (!send_head(request, 200, type, (gssize)size))
        return;
    while (size > 0) {
        char buffer[BUFFER_BYTES];
        ssize_t count = read(fd, buffer, MIN(size, sizeof buffer));
        if (count <= 0 || mg_write(request->connection, buffer, (size_t)count) != count) {
            mg_disable_connection_keep_alive(request->connection); /* so the client sees it cut */
            return;
        }
        size -= (size_t)count;
    }
}

void http_begin_stream(HttpRequest *request, const char *type)
{
    http_add_header(request, "X-Accel-Buffering", "no");
    send_head(request, 200, type, -1);
}

bool http_stream(HttpRequest *request, const char *text)
{
    return mg_send_chunk(request->connection, text, (unsigned)strlen(text)) > 0;
}
