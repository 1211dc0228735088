#include "bus/kafka/producer.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/journal.h"

#include <string.h>

typedef struct {
    bool *settled; /* one for each message, whose report points at it */
    int count;
    int taken; /* how many of the first ones are settled */
} Batch;

/* A message that Kafka can never take must not hold up all those behind it for ever. */
static bool settle(bool *settled, const char *topic, rd_kafka_resp_err_t code, GError **error)
{
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        log_error("dropped a message for %s that is too large; raise the topic's max.message.bytes",
                  topic);
    else if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return fail(error, FAULT_UNAVAILABLE, "Kafka did not take a message for %s: %s", topic,
                    rd_kafka_err2str(code));
    *settled = true;
    return true;
}

static GBytes *key_of(const Json *message)
{
    const char *text = json_get_text(message, "key");
    gsize size = strlen(text);
    if (!json_get(message, "binary_key"))
        return g_bytes_new_static(text, size);
    guchar *bytes = g_base64_decode(json_get_text(message, "binary_key"), &size);
    return g_bytes_new_take(bytes, size);
}

static bool enqueue(rd_kafka_t *client, const Json *message, bool *settled, GError **error)
{
    const char *topic = json_get_text(message, "topic");
    const char *value = json_get_text(message, "value");
    /* Without it, a client of CloudEvents would look for the attributes among the headers. */
    const char *type =
        g_str_equal(topic, TOPIC_EVENTS) ? "application/cloudevents+json" : "application/json";
    g_autoptr(GBytes) key = key_of(message);
    size_t key_size = g_bytes_get_size(key);
    const rd_kafka_vu_t fields[] = {
        {RD_KAFKA_VTYPE_TOPIC, .u.cstr = topic},
        {RD_KAFKA_VTYPE_KEY,
         .u.mem = {key_size ? (void *)g_bytes_get_data(key, NULL) : NULL, key_size}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)value, strlen(value)}},
        {RD_KAFKA_VTYPE_MSGFLAGS, .u.i = RD_KAFKA_MSG_F_COPY},
        {RD_KAFKA_VTYPE_OPAQUE, .u.ptr = settled},
        {RD_KAFKA_VTYPE_HEADER, .u.header = {"content-type", type, -1}},
    };
    rd_kafka_error_t *refusal = rd_kafka_produceva(client, fields, G_N_ELEMENTS(fields));
    if (!refusal)
        return true;
    rd_kafka_resp_err_t code = rd_kafka_error_code(refusal);
    rd_kafka_error_destroy(refusal);
    return settle(settled, topic, code, error);
}

static bool read_reports(rd_kafka_event_t *event, GError **error)
{
    if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_DR)
        return true;
    for (const rd_kafka_message_t *report; (report = rd_kafka_event_message_next(event));) {
        if (!settle(report->_private, rd_kafka_topic_name(report->rkt), report->err, error))
            return false;
    }
    return true;
}

static bool is_complete(Batch *batch)
{
    while (batch->taken < batch->count && batch->settled[batch->taken])
        batch->taken++;
    return batch->taken == batch->count;
}

static void await_reports(rd_kafka_t *client, Batch *batch, Waiter waiter, GError **error)
{
    g_autoptr(rd_kafka_queue_t) reports = rd_kafka_queue_get_main(client);
    double deadline = clock_monotonic() + CLUSTER_PATIENCE_SEC;
    bool goes_on = true;
    while (!is_complete(batch) && goes_on) {
        g_autoptr(rd_kafka_event_t) event = rd_kafka_queue_poll(reports, CLUSTER_POLL_MS);
        goes_on = read_reports(event, error) &&
                  (is_complete(batch) || cluster_keep_waiting(client, waiter, deadline, error));
    }
}

int producer_send(rd_kafka_t *client, const Json *messages, Waiter waiter, GError **error)
{
    int count = json_length(messages);
    g_autofree bool *settled = g_new0(bool, (gsize)count);
    bool *next = settled;
    json_each (message, messages) {
        if (!enqueue(client, message, next++, error))
            return 0;
    }
    Batch batch = {settled, count};
    await_reports(client, &batch, waiter, error);
    return batch.taken;
}
