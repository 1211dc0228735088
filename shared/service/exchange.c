#include "service/exchange.h"

#include "base/fd.h"
#include "base/lock.h"

#include <microhttpd.h>
#include <string.h>

Exchange *exchange_new(const char *target)
{
    Exchange *exchange = g_atomic_rc_box_new0(Exchange);
    exchange->strings = g_string_chunk_new(1024);
    exchange->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    exchange->body = g_string_new(NULL);
    exchange->reply_headers = g_ptr_array_new_with_free_func(g_free);
    exchange->unsent = g_string_new(NULL);
    exchange->fd = -1;

    size_t length = strcspn(target, "?");
    const char *query = target[length] ? target + length + 1 : "";
    length -= length > 1 && target[length - 1] == '/';
    exchange->request.path = g_string_chunk_insert_len(exchange->strings, target, (gssize)length);
    exchange->request.query = g_string_chunk_insert(exchange->strings, query);
    return exchange;
}

static void exchange_clear(void *context)
{
    Exchange *exchange = context;
    g_string_chunk_free(exchange->strings);
    g_hash_table_unref(exchange->headers);
    if (exchange->body)
        g_string_free(exchange->body, true);
    g_ptr_array_unref(exchange->reply_headers);
    g_string_free(exchange->unsent, true);
    fd_close(&exchange->fd);
    g_mutex_clear(&exchange->lock);
    g_cond_clear(&exchange->taken);
}

void exchange_add_header(Exchange *exchange, const char *name, const char *value)
{
    if (!http_header(&exchange->request, name))
        g_hash_table_insert(exchange->headers, g_ascii_strdown(name, -1),
                            g_strstrip(g_string_chunk_insert(exchange->strings, value)));
}

const char *http_header(const HttpRequest *request, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(((const Exchange *)request)->headers, key);
}

/* These two need the lock. */
static void suspend(Exchange *exchange, struct MHD_Connection *connection)
{
    MHD_suspend_connection(connection);
    exchange->suspended = connection;
}

static void wake(Exchange *exchange)
{
    if (exchange->suspended)
        MHD_resume_connection(g_steal_pointer(&exchange->suspended));
}

void exchange_suspend(Exchange *exchange, struct MHD_Connection *connection)
{
    WITH_LOCK(&exchange->lock);
    suspend(exchange, connection);
}

static ssize_t read_stream(Exchange *exchange, struct MHD_Connection *connection, char *buffer,
                           size_t room)
{
    WITH_LOCK(&exchange->lock);
    size_t count = MIN(room, exchange->unsent->len);
    if (count == 0 && exchange->complete)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (count == 0 && exchange->closed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (count == 0)
        suspend(exchange, connection);
    memcpy(buffer, exchange->unsent->str, count);
    g_string_erase(exchange->unsent, 0, (gssize)count);
    g_cond_signal(&exchange->taken);
    return (ssize_t)count;
}

ssize_t exchange_read_reply(Exchange *exchange, struct MHD_Connection *connection, size_t position,
                            char *buffer, size_t room)
{
    if (exchange->size < 0)
        return read_stream(exchange, connection, buffer, room);
    size_t count = MIN(room, (size_t)exchange->size - position);
    if (exchange->fd < 0) {
        memcpy(buffer, exchange->unsent->str + position, count);
        return (ssize_t)count;
    }
    ssize_t got = pread(exchange->fd, buffer, count, (off_t)position);
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void close_exchange(Exchange *exchange)
{
    WITH_LOCK(&exchange->lock);
    exchange->closed = true;
    g_cond_signal(&exchange->taken);
    wake(exchange);
}

void exchange_leave(Exchange *exchange)
{
    close_exchange(exchange);
    g_atomic_rc_box_release_full(exchange, exchange_clear);
}

void http_add_header(HttpRequest *request, const char *name, const char *value)
{
    Exchange *exchange = (Exchange *)request;
    g_ptr_array_add(exchange->reply_headers, g_strdup(name));
    g_ptr_array_add(exchange->reply_headers, g_strdup(value));
}

static void begin_reply(Exchange *exchange, int status, const char *type, gssize size)
{
    HttpRequest *request = &exchange->request;
    http_add_header(request, "Content-Type", type);
    http_add_header(request, "X-Content-Type-Options", "nosniff");
    http_add_header(request, "Cache-Control",
                    request->immutable ? "max-age=31536000, immutable" : "no-store");
    WITH_LOCK(&exchange->lock);
    exchange->status = status;
    exchange->size = size;
    wake(exchange);
}

void http_send(HttpRequest *request, int status, const char *type, const char *body, size_t size)
{
    Exchange *exchange = (Exchange *)request;
    g_string_append_len(exchange->unsent, body, (gssize)size);
    begin_reply(exchange, status, type, (gssize)size);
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
    Exchange *exchange = (Exchange *)request;
    exchange->fd = fd;
    begin_reply(exchange, 200, type, (gssize)size);
}

void http_begin_stream(HttpRequest *request, const char *type)
{
    http_add_header(request, "X-Accel-Buffering", "no");
    http_add_header(request, "Connection", "close");
    begin_reply((Exchange *)request, 200, type, -1);
}

bool http_stream(HttpRequest *request, const char *text)
{
    Exchange *exchange = (Exchange *)request;
    gint64 deadline = g_get_monotonic_time() + EXCHANGE_SILENCE_SEC * G_TIME_SPAN_SECOND;
    WITH_LOCK(&exchange->lock);
    while (*text && exchange->unsent->len > 0 && !exchange->closed) {
        if (!g_cond_wait_until(&exchange->taken, &exchange->lock, deadline))
            return false;
    }
    g_string_append(exchange->unsent, text);
    exchange->complete = !*text;
    wake(exchange);
    return !exchange->closed;
}
