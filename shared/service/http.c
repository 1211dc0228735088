#include "service/http.h"

#include "base/text.h"

#include <civetweb.h>
#include <string.h>

struct HttpServer {
    struct mg_context *context;
    HttpHandler *handler;
    void *handler_context;
};

static int dispatch(struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    const HttpServer *server = info->user_data;
    HttpRequest request = {info->request_method, info->local_uri_raw, connection};
    server->handler(&request, server->handler_context);
    return 1;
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
        .callbacks = &(struct mg_callbacks){.begin_request = dispatch},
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

void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size)
{
    mg_printf(request->connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
              "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n\r\n",
              status, mg_get_response_code_text(NULL, status), type, size);
    if (!g_str_equal(request->method, "HEAD"))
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
