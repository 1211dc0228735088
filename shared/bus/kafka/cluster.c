#include "bus/kafka/cluster.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "bus/kafka/properties.h"

#include <errno.h>
#include <string.h>
#include <syslog.h>

/* librdkafka's messages of one kind are logged this far apart, however many clients there are. */
#define LOG_PAUSE_SEC 60.0
#define DISCARD_PATIENCE_SEC 1
/* How much longer than its session a consumer may spend on one record before others take over. */
#define HANDLING_MS 10000

typedef struct {
    const char *name;
    const char *value;
} Setting;

/* The operator's file overrides these. */
static const Setting tuning[] = {
    {"linger.ms", "0"},
    {"socket.nagle.disable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {"topic.metadata.refresh.interval.ms", "30000"},
    {"log.connection.close", "false"},
    {"partitioner", "murmur2_random"}, /* where Java's clients expect a key */
    {"fetch.error.backoff.ms", "100"},
    {"session.timeout.ms", "6000"}, /* the least that a broker allows by default */
    {"heartbeat.interval.ms", "1000"},
    {"auto.commit.interval.ms", "1000"},
    {0},
};

/* These override the file, since delivery depends on them. */
static const Setting guarantees[] = {
    {"allow.auto.create.topics", "false"},
    {"enable.idempotence", "true"},
    {"enable.gapless.guarantee", "true"},
    {"message.timeout.ms", "0"}, /* a message that timed out alone would leave a gap */
    {"delivery.report.only.error", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.auto.commit", "true"},
    {"auto.offset.reset", "earliest"},
    {"enable.partition.eof", "false"},
    {0},
};

/* Each client holds a reference, since its threads log until it is destroyed. */
struct Cluster {
    char *brokers;
    GPtrArray *properties;
    ClusterVoice voice;

    GMutex lock;           /* guards the fields below */
    GHashTable *logged_at; /* a double for each of librdkafka's facilities */
    char *complaint;
    double complained_at;
};

static void cluster_clear(void *data)
{
    Cluster *cluster = data;
    g_free(cluster->brokers);
    g_clear_pointer(&cluster->properties, g_ptr_array_unref);
    g_hash_table_unref(cluster->logged_at);
    g_free(cluster->complaint);
}

void cluster_release(Cluster *cluster)
{
    g_atomic_rc_box_release_full(cluster, cluster_clear);
}

static void remember_complaint(Cluster *cluster, const char *text)
{
    WITH_LOCK(&cluster->lock);
    g_free(cluster->complaint);
    cluster->complaint = g_strdup(text);
    cluster->complained_at = clock_monotonic();
}

static bool may_speak_again(Cluster *cluster, const char *facility)
{
    WITH_LOCK(&cluster->lock);
    double now = clock_monotonic();
    const double *logged_at = g_hash_table_lookup(cluster->logged_at, facility);
    if (logged_at && now < *logged_at + LOG_PAUSE_SEC)
        return false;
    g_hash_table_insert(cluster->logged_at, g_strdup(facility), g_memdup2(&now, sizeof now));
    return true;
}

static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
    /* A producer is given a consumer's properties too, and is discarded with messages in it. */
    if (text_index(STRINGS("CONFWARN", "TERMINATE"), facility) >= 0)
        return;
    if (g_str_has_prefix(text, "[thrd:") && strstr(text, "]: "))
        text = strstr(text, "]: ") + strlen("]: ");
    Cluster *cluster = rd_kafka_opaque(client);
    if (level <= LOG_ERR)
        remember_complaint(cluster, text);

    /* Debug lines come only if the operator asks for them, so they all pass. */
    bool is_trouble = level <= LOG_WARNING;
    if (cluster->voice == CLUSTER_SILENT ||
        !(is_trouble ? may_speak_again(cluster, facility) : level == LOG_DEBUG))
        return;
    g_autoptr(Json) fields = json_object();
    json_set_text(fields, "facility", facility);
    log_record(is_trouble ? "warn" : "info", fields, "librdkafka: %s", text);
}

/* Each of these was logged too, and whatever depends on it fails in its own way. */
static void on_error(rd_kafka_t *client G_GNUC_UNUSED, int code G_GNUC_UNUSED,
                     const char *reason G_GNUC_UNUSED, void *cluster G_GNUC_UNUSED)
{
}

static void set(rd_kafka_conf_t *conf, const char *name, const char *value)
{
    char reason[512];
    if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason) != RD_KAFKA_CONF_OK)
        g_error("librdkafka refuses %s", name);
}

static void set_poll_interval(rd_kafka_conf_t *conf)
{
    char session_ms[32] = "";
    rd_kafka_conf_get(conf, "session.timeout.ms", session_ms, &(size_t){sizeof session_ms});
    g_autofree char *interval_ms =
        g_strdup_printf("%d", (int)g_ascii_strtoll(session_ms, NULL, 10) + HANDLING_MS);
    set(conf, "max.poll.interval.ms", interval_ms);
}

static rd_kafka_conf_t *configure(Cluster *cluster, const char *brokers, const char *group)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "client.id", program_invocation_short_name);
    for (const Setting *setting = tuning; setting->name; setting++)
        set(conf, setting->name, setting->value);
    for (guint i = 0; i < cluster->properties->len; i++) {
        const Property *property = cluster->properties->pdata[i];
        set(conf, property->name, property->value);
    }
    for (const Setting *setting = guarantees; setting->name; setting++)
        set(conf, setting->name, setting->value);
    set(conf, "bootstrap.servers", brokers);
    set(conf, "group.id", group);
    set_poll_interval(conf);

    rd_kafka_conf_set_opaque(conf, cluster);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (!group)
        rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
    return conf;
}

/* librdkafka names the property that it could not use, such as a key file that is missing. */
static bool fail_creation(const Cluster *cluster, const char *reason, GError **error)
{
    for (guint i = 0; i < cluster->properties->len; i++) {
        const Property *property = cluster->properties->pdata[i];
        if (strstr(reason, property->name))
            return fail(error, FAULT_INVALID, "line %d: %s", property->line, reason);
    }
    return fail(error, FAULT_INVALID, "%s", reason);
}

static rd_kafka_t *create(Cluster *cluster, const char *brokers, const char *group, GError **error)
{
    char reason[512];
    rd_kafka_conf_t *conf = configure(cluster, brokers, group);
    rd_kafka_t *client =
        rd_kafka_new(group ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (client) {
        g_atomic_rc_box_acquire(cluster);
        return client;
    }
    rd_kafka_conf_destroy(conf);
    fail_creation(cluster, reason, error);
    return NULL;
}

rd_kafka_t *cluster_connect(Cluster *cluster, const char *group, GError **error)
{
    return create(cluster, cluster->brokers, group, error);
}

/* Some mistakes show only when a client is made. One without brokers connects to nothing. */
static bool try_properties(Cluster *cluster, GError **error)
{
    if (cluster->properties->len == 0)
        return true;
    g_autoptr(rd_kafka_t) producer = create(cluster, NULL, NULL, error);
    g_autoptr(rd_kafka_t) consumer = producer ? create(cluster, NULL, "trial", error) : NULL;
    return consumer != NULL;
}

Cluster *cluster_new(const Config *config, ClusterVoice voice, GError **error)
{
    g_autoptr(Cluster) cluster = g_atomic_rc_box_new0(Cluster);
    cluster->brokers = g_strdup(config->kafka_brokers);
    cluster->voice = voice;
    cluster->logged_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    cluster->properties = properties_read(config->kafka_config, error);
    if (cluster->properties && try_properties(cluster, error))
        return g_steal_pointer(&cluster);
    g_prefix_error(error, "SHERPA_KAFKA_CONFIG: ");
    return NULL;
}

typedef struct {
    rd_kafka_t *client;
    GAsyncQueue *done;
} Disposal;

static void *dispose(void *context)
{
    g_autofree Disposal *disposal = context;
    g_autoptr(GAsyncQueue) done = disposal->done;
    Cluster *cluster = rd_kafka_opaque(disposal->client);
    rd_kafka_destroy_flags(disposal->client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    cluster_release(cluster);
    g_async_queue_push(done, done);
    return NULL;
}

/* librdkafka joins its threads, and one of those may be stuck, as in a look-up of a name. */
void cluster_discard(rd_kafka_t *client)
{
    if (!client)
        return;
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    Disposal disposal = {client, g_async_queue_ref(done)};
    g_thread_unref(g_thread_new("discard", dispose, g_memdup2(&disposal, sizeof disposal)));
    g_async_queue_timeout_pop(done, DISCARD_PATIENCE_SEC * G_TIME_SPAN_SECOND);
}

bool cluster_keep_waiting(const rd_kafka_t *client, Waiter waiter, double deadline, GError **error)
{
    if (clock_monotonic() < deadline)
        return waiter.goes_on(waiter.context, error);
    Cluster *cluster = rd_kafka_opaque(client);
    WITH_LOCK(&cluster->lock);
    bool is_recent = cluster->complaint && cluster->complained_at > deadline - LOG_PAUSE_SEC;
    return fail(error, FAULT_UNAVAILABLE, "Kafka at %s does not answer%s%s", cluster->brokers,
                is_recent ? ": " : "", is_recent ? cluster->complaint : "");
}
