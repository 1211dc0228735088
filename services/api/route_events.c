/* A task's events as server-sent events: those that are stored, then each new one, until it ends.
 */
#include "api/call.h"
#include "store/tasks.h"
#include "store/views.h"

#define PAGE 500
/* Only a failed write shows that a client has gone. It also makes up for a lost notification. */
#define KEEP_ALIVE_SEC 1.0
#define MAX_SEQUENCE 1e15

typedef struct {
    const Call *call;
    const char *task_id;
    double after;
} Stream;

static bool concerns(const Stream *stream, const Json *event)
{
    const char *id = stream->call->id;
    return g_str_equal(stream->task_id, id) ||
           g_str_equal(json_get_text(json_get(event, "data"), "job_id"), id);
}

/* Returns false if the client has gone or the database does not answer; the client reconnects. */
static bool send_news(Stream *stream)
{
    for (int count = PAGE; count == PAGE;) {
        g_autoptr(Json) rows =
            views_events(stream->call->store, stream->task_id, stream->after, PAGE, NULL);
        count = json_length(rows);
        g_autoptr(GString) text = g_string_new(NULL);
        json_each (row, rows) {
            const Json *event = json_get(row, "event");
            g_autofree char *data = json_print(event);
            stream->after = json_get_number(event, "sequence");
            if (concerns(stream, event))
                g_string_append_printf(text, "id: %.0f\nevent: %s\ndata: %s\n\n", stream->after,
                                       json_get_text(event, "type"), data);
        }
        if (!rows || !http_stream(stream->call->http, text->len ? text->str : ":\n\n"))
            return false;
    }
    return true;
}

/* Returns whether the client has had the last event. */
static bool follow(Stream *stream, Seat *seat)
{
    do {
        /* Asked first, so that the events that ended it are sent before the stream closes. */
        g_autoptr(Json) subject = tasks_identify(stream->call->store, stream->call->id, NULL);
        if (!subject || !send_news(stream))
            return false;
        if (json_get_bool(subject, "finished"))
            return true;
    } while (seat_wait(seat, KEEP_ALIVE_SEC));
    return false;
}

Json *route_events(Call *call, GError **error)
{
    Stream stream = {call};
    if (!call_number(call, "after", 0, MAX_SEQUENCE, &stream.after, error) ||
        !call_read_number(http_header(call->http, "Last-Event-ID"), "Last-Event-ID", 0,
                          MAX_SEQUENCE, &stream.after, error))
        return NULL;
    g_autoptr(Json) subject = tasks_identify(call->store, call->id, error);
    stream.task_id = json_get_text(subject, "task_id");
    g_autoptr(Seat) seat = subject ? hub_take_seat(call->api->hub, stream.task_id, error) : NULL;
    if (!seat)
        return NULL;

    call->answered = true;
    http_begin_stream(call->http, "text/event-stream");
    /* Any other ending shows as a broken stream, which tells the client to come again. */
    if (g_str_equal(call->http->method, "HEAD") || follow(&stream, seat))
        http_stream(call->http, "");
    return NULL;
}
