/* The server's own thread: it takes connections, gathers requests and sends replies. */
#include "service/http.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/lookup.h"
#include "service/exchange.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <microhttpd.h>
#include <string.h>

#define BLOCK_BYTES (32 << 10)
#define BODY_PATIENCE_SEC 30.0
/* How long a server that is stopping goes on sending the replies that it has. */
#define PARTING_SEC 2.0
#define PARTING_POLL_SEC 0.005
/* Room for newcomers while the connections that they displace are being closed. */
#define SPARE_CONNECTIONS 64

struct HttpServer {
    HttpHandler handler;
    struct MHD_Daemon *daemon;
    atomic_int replies; /* that are owed, or on their way */
    GMutex lock;        /* guards `pool` */
    GThreadPool *pool;  /* NULL once the server is stopping */

    /* Only the server's thread uses these. */
    int clients;
    GQueue waiting; /* the clients whose move it is, with the one that has taken longest first */
};

typedef struct {
    HttpServer *server;
    struct MHD_Connection *connection;
    GList place; /* in `waiting`, if its data is set */
    bool displaced;
    Exchange *exchange; /* NULL between requests */
    size_t body_limit;
    double body_deadline;
    bool handed_over;
} Client;

static Client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void stop_waiting(Client *client)
{
    if (g_steal_pointer(&client->place.data))
        g_queue_unlink(&client->server->waiting, &client->place);
}

static void wait_for(Client *client)
{
    stop_waiting(client);
    if (client->displaced)
        return;
    client->place.data = client;
    g_queue_push_tail_link(&client->server->waiting, &client->place);
}

static void displace(Client *client)
{
    stop_waiting(client);
    client->displaced = true;
    client->server->clients--;
    shutdown(
        MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        SHUT_RDWR);
}

static void end_exchange(Client *client)
{
    client->server->replies -= client->handed_over;
    client->handed_over = false;
    g_clear_pointer(&client->exchange, exchange_leave);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event)
{
    HttpServer *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_autofree Client *client = *slot;
        end_exchange(client);
        stop_waiting(client);
        server->clients -= !client->displaced;
        return;
    }
    if (++server->clients > HTTP_MAX_CLIENTS + server->handler.threads && server->waiting.head)
        displace(server->waiting.head->data);
    *slot = g_memdup2(&(Client){server, connection}, sizeof(Client));
    wait_for(*slot);
}

/* Only here does the library show the target before it has decoded it. */
static void *on_target(void *context G_GNUC_UNUSED, const char *target,
                       struct MHD_Connection *connection)
{
    client_of(connection)->exchange = exchange_new(target ? target : "");
    return NULL;
}

static void on_completed(void *context G_GNUC_UNUSED, struct MHD_Connection *connection,
                         void **slot G_GNUC_UNUSED,
                         enum MHD_RequestTerminationCode how G_GNUC_UNUSED)
{
    end_exchange(client_of(connection));
    wait_for(client_of(connection));
}

static void run_handler(void *exchange, void *context)
{
    const HttpServer *server = context;
    server->handler.answer(exchange, server->handler.context);
    exchange_leave(exchange);
}

static bool hand_over(Client *client)
{
    HttpServer *server = client->server;
    WITH_LOCK(&server->lock);
    if (!server->pool)
        return false;
    stop_waiting(client);
    client->handed_over = true;
    server->replies++;
    exchange_suspend(client->exchange, client->connection);
    g_thread_pool_push(server->pool, g_atomic_rc_box_acquire(client->exchange), NULL);
    return true;
}

static enum MHD_Result copy_header(void *exchange, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                   const char *name, const char *value)
{
    exchange_add_header(exchange, name, value ? value : "");
    return MHD_YES;
}

static void drop_body(Exchange *exchange)
{
    g_string_free(g_steal_pointer(&exchange->body), true);
}

static bool take_head(Client *client, const char *method)
{
    const HttpHandler *handler = &client->server->handler;
    Exchange *exchange = client->exchange;
    HttpRequest *request = &exchange->request;
    request->method = g_string_chunk_insert(exchange->strings, method);
    MHD_get_connection_values(client->connection, MHD_HEADER_KIND, copy_header, exchange);
    client->body_limit = handler->body_limit ? handler->body_limit(request, handler->context) : 0;
    client->body_deadline = clock_monotonic() + BODY_PATIENCE_SEC;

    const char *promised = http_header(request, "Content-Length");
    if (!promised || g_ascii_strtoull(promised, NULL, 10) <= client->body_limit)
        return true;
    drop_body(exchange);
    /* A client that does not ask first is heard out: a reset would keep it from seeing the reply.
     */
    return !http_header(request, "Expect") || hand_over(client);
}

static bool take_body(Client *client, const char *bytes, size_t size)
{
    Exchange *exchange = client->exchange;
    if (exchange->body && exchange->body->len + size > client->body_limit)
        drop_body(exchange);
    if (exchange->body)
        g_string_append_len(exchange->body, bytes, (gssize)size);
    return clock_monotonic() < client->body_deadline;
}

static ssize_t read_reply(void *context, uint64_t position, char *buffer, size_t room)
{
    Client *client = context;
    if (client->exchange->size >= 0)
        wait_for(client);
    return exchange_read_reply(client->exchange, client->connection, position, buffer, room);
}

static bool send_reply(Client *client)
{
    const Exchange *exchange = client->exchange;
    struct MHD_Response *response = MHD_create_response_from_callback(
        exchange->size < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)exchange->size, BLOCK_BYTES, read_reply,
        client, NULL);
    /* The library would send the last chunk even of a reply that has no body. */
    if (exchange->size < 0 && g_str_equal(exchange->request.method, "HEAD"))
        MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    const GPtrArray *headers = exchange->reply_headers;
    for (guint i = 0; i < headers->len; i += 2)
        MHD_add_response_header(response, headers->pdata[i], headers->pdata[i + 1]);
    bool queued = MHD_queue_response(client->connection, (unsigned)exchange->status, response);
    MHD_destroy_response(response);
    if (exchange->size >= 0)
        wait_for(client);
    return queued;
}

/* It is called for the head, for each part of the body, for its end, and when there is a reply. */
static enum MHD_Result on_request(void *context G_GNUC_UNUSED, struct MHD_Connection *connection,
                                  const char *path G_GNUC_UNUSED, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *bytes,
                                  size_t *size, void **slot G_GNUC_UNUSED)
{
    Client *client = client_of(connection);
    bool goes_on = client->handed_over                 ? send_reply(client)
                   : !client->exchange->request.method ? take_head(client, method)
                   : *size > 0                         ? take_body(client, bytes, *size)
                                                       : hand_over(client);
    *size = 0;
    return goes_on ? MHD_YES : MHD_NO;
}

static GSocketAddress *read_address(const char *listen, GError **error)
{
    const char *colon = strrchr(listen, ':');
    guint64 port = 0;
    if (!g_ascii_string_to_unsigned(colon ? colon + 1 : listen, 10, 0, G_MAXUINT16, &port, error))
        return NULL;
    g_autofree char *host = colon ? g_strndup(listen, colon - listen) : g_strdup("0.0.0.0");
    g_auto(GStrv) found = lookup_host(g_strstrip(g_strdelimit(host, "[]", ' ')), NULL);
    /* Of a name's addresses, one of IPv4 is the one that every client can reach. */
    const char *chosen = *found;
    for (char **other = found; *other && strchr(chosen, ':'); other++)
        chosen = *other;
    GSocketAddress *address = chosen ? g_inet_socket_address_new_from_string(chosen, port) : NULL;
    if (!address)
        fail(error, FAULT_INVALID, "the name does not resolve");
    return address;
}

static int open_port(const char *listen, GError **error)
{
    g_autoptr(GSocketAddress) address = read_address(listen, error);
    g_autoptr(GSocket) socket =
        address ? g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM, 0, error)
                : NULL;
    if (!socket)
        return -1;
    g_socket_set_listen_backlog(socket, SOMAXCONN);
    if (!g_socket_bind(socket, address, true, error) || !g_socket_listen(socket, error))
        return -1;
    int fd = fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        fail_errno(error, "cannot keep the socket");
    return fd;
}

HttpServer *http_start(const char *listen, HttpHandler handler, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int fd = open_port(listen, &cause);
    if (fd < 0) {
        fail(error, FAULT_INVALID,
             "cannot listen on %s (%s); stop what uses the port, or choose another address", listen,
             cause->message);
        return NULL;
    }
    HttpServer *server = g_new0(HttpServer, 1);
    server->handler = handler;
    server->pool = g_thread_pool_new(run_handler, server, handler.threads, false, NULL);
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, HTTP_MAX_CLIENTS + handler.threads + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, EXCHANGE_SILENCE_SEC,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon)
        return server;
    fail_errno(error, "cannot serve HTTP on %s", listen);
    http_stop(server);
    return NULL;
}

int http_port(const HttpServer *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

static GThreadPool *refuse_requests(HttpServer *server)
{
    WITH_LOCK(&server->lock);
    return g_steal_pointer(&server->pool);
}

void http_stop(HttpServer *server)
{
    if (!server)
        return;
    g_thread_pool_free(refuse_requests(server), false, true);
    double deadline = clock_monotonic() + PARTING_SEC;
    while (server->replies > 0 && clock_monotonic() < deadline)
        clock_sleep(PARTING_POLL_SEC);
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
