#include "bus/kafka/consumer.h"

#include "base/clock.h"
#include "base/log.h"
#include "bus/kafka/topics.h"

#define RETRY_SEC 0.25
#define RECONNECT_SEC 1.0
#define MAX_BATCH 64
#define LEAVE_PATIENCE_SEC 1.5

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_topic_partition_list_t,
                              rd_kafka_topic_partition_list_destroy)

struct Consumer {
    Cluster *cluster;
    char *topic;
    RecordHandler *handler;
    BatchHandler *batch; /* or NULL */
    Store *store;
    const Stop *stop;
    GThread *thread;
    char *activity;
    Trouble trouble;
};

static void log_skipped(const Record *record, const GError *cause)
{
    g_autoptr(Json) fields = json_object();
    json_set_text(fields, "topic", record->topic);
    json_set_number(fields, "partition", record->partition);
    json_set_number(fields, "offset", (double)record->offset);
    log_record("warn", fields, "skipped a record: %s", cause->message);
}

/*
 * Returns false only when stopped. Nothing is polled meanwhile, so a replica that stays cut off
 * from the database drops out of its group, and another one gets the record.
 */
static bool handle(Consumer *consumer, const Record *record)
{
    do {
        g_autoptr(GError) error = NULL;
        bool handled = consumer->handler(record, consumer->store, &error);
        if (fault_is(error, FAULT_INVALID))
            log_skipped(record, error);
        bool is_over = handled || fault_is(error, FAULT_INVALID);
        log_trouble(&consumer->trouble, consumer->activity, is_over ? NULL : error);
        if (is_over)
            return true;
    } while (stop_sleep(consumer->stop, RETRY_SEC));
    return false;
}

static Record record_of(const Consumer *consumer, const rd_kafka_message_t *message)
{
    return (Record){
        .topic = consumer->topic,
        .partition = message->partition,
        .offset = message->offset,
        .timestamp = rd_kafka_message_timestamp(message, NULL),
        .key = message->key,
        .key_size = message->key_len,
        .value = message->payload ? message->payload : "",
        .value_size = message->len,
    };
}

static void take(Consumer *consumer, rd_kafka_message_t *const *messages, int count)
{
    Record records[MAX_BATCH];
    for (int i = 0; i < count; i++)
        records[i] = record_of(consumer, messages[i]);
    bool is_done = count > 1 && consumer->batch(records, count, consumer->store);
    /* Storing fails if the partition has moved, and then the new owner repeats the record. */
    for (int i = 0; i < count && (is_done || handle(consumer, &records[i])); i++)
        rd_kafka_offset_store(messages[i]->rkt, messages[i]->partition, messages[i]->offset);
}

/* Waits for one message, and adds those that have come with it. Only the last may be an error. */
static GPtrArray *poll_some(const Consumer *consumer, rd_kafka_t *client)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)rd_kafka_message_destroy);
    rd_kafka_message_t *message = NULL;
    do {
        message = rd_kafka_consumer_poll(client, messages->len ? 0 : CLUSTER_POLL_MS);
        if (message)
            g_ptr_array_add(messages, message);
    } while (message && !message->err && consumer->batch && messages->len < MAX_BATCH);
    return messages;
}

/* librdkafka recovers by itself from all others. */
static bool needs_new_client(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__FATAL || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

/*
 * A member that loses its session while a commit is under way may never join again, and says
 * nothing more (seen with librdkafka 2.0.2). All that shows is that it has no id any longer.
 */
static bool has_dropped_out(rd_kafka_t *client, bool *has_joined)
{
    char *id = rd_kafka_memberid(client);
    bool is_member = id && *id;
    rd_kafka_mem_free(client, id);
    *has_joined |= is_member;
    return *has_joined && !is_member;
}

static bool poll_until_stopped(Consumer *consumer, rd_kafka_t *client, GError **error)
{
    bool has_joined = false;
    while (!stop_requested(consumer->stop)) {
        g_autoptr(GPtrArray) messages = poll_some(consumer, client);
        if (messages->len == 0) {
            if (has_dropped_out(client, &has_joined))
                return fail(error, FAULT_UNAVAILABLE, "the session with its group has ended");
            continue;
        }
        const rd_kafka_message_t *message = messages->pdata[messages->len - 1];
        int count = (int)messages->len - (message->err != 0);
        has_joined |= count > 0;
        take(consumer, (rd_kafka_message_t **)messages->pdata, count);
        if (message->err) {
            g_autoptr(GError) cause = NULL;
            fail(&cause, FAULT_UNAVAILABLE, "%s", rd_kafka_message_errstr(message));
            if (needs_new_client(message->err))
                return fail_with(error, &cause);
            log_trouble(&consumer->trouble, consumer->activity, cause);
        }
    }
    return true;
}

static bool subscribe(const Consumer *consumer, rd_kafka_t *client, GError **error)
{
    g_autoptr(rd_kafka_topic_partition_list_t) topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, consumer->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_poll_set_consumer(client);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(client, topics);
    return !code || fail(error, FAULT_UNAVAILABLE, "%s", rd_kafka_err2str(code));
}

/* Commits the stored offsets and frees the partitions at once, if the broker answers in time. */
static void leave(rd_kafka_t *client)
{
    g_autoptr(rd_kafka_queue_t) queue = rd_kafka_queue_new(client);
    rd_kafka_error_t *refusal = rd_kafka_consumer_close_queue(client, queue);
    double deadline = clock_monotonic() + LEAVE_PATIENCE_SEC;
    while (!refusal && !rd_kafka_consumer_closed(client) && clock_monotonic() < deadline) {
        /* Records already fetched come here too, and a poll for callbacks would abort on one. */
        rd_kafka_message_t *unread = rd_kafka_consume_queue(queue, 10);
        if (unread)
            rd_kafka_message_destroy(unread);
    }
    rd_kafka_error_destroy(refusal);
}

static bool is_wanted(void *context, GError **error)
{
    return stop_check(((const Consumer *)context)->stop, error);
}

static bool read_with_one_client(Consumer *consumer, GError **error)
{
    g_autoptr(rd_kafka_t) client = cluster_connect(consumer->cluster, consumer->topic, error);
    if (!client || !topics_create(client, (Waiter){is_wanted, consumer}, error) ||
        !subscribe(consumer, client, error))
        return false;
    bool stopped = poll_until_stopped(consumer, client, error);
    leave(client);
    return stopped;
}

static void *run(void *context)
{
    Consumer *consumer = context;
    do {
        g_autoptr(GError) error = NULL;
        if (!read_with_one_client(consumer, &error) && !fault_is(error, FAULT_CANCELLED))
            log_trouble(&consumer->trouble, consumer->activity, error);
    } while (stop_sleep(consumer->stop, RECONNECT_SEC));
    return NULL;
}

Consumer *consumer_start(Cluster *cluster, const char *topic, RecordHandler *handler,
                         BatchHandler *batch, Store *store, const Stop *stop)
{
    Consumer *consumer = g_new0(Consumer, 1);
    *consumer = (Consumer){cluster,
                           g_strdup(topic),
                           handler,
                           batch,
                           store,
                           stop,
                           .activity = g_strconcat("reading ", topic, NULL)};
    consumer->thread = g_thread_new("consumer", run, consumer);
    return consumer;
}

void consumer_join(Consumer *consumer)
{
    g_thread_join(consumer->thread);
    g_free(consumer->topic);
    g_free(consumer->activity);
    g_free(consumer);
}
