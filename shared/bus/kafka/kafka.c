/* The bus on Apache Kafka: one producer, made when first needed, and a consumer for each topic. */
#include "bus/backend.h"

#include "bus/kafka/consumer.h"
#include "bus/kafka/producer.h"
#include "bus/kafka/topics.h"

typedef struct {
    Bus bus;
    Cluster *cluster;
    rd_kafka_t *producer;
    GPtrArray *consumers;
    Stop closing;
} KafkaBus;

static rd_kafka_t *producer_with_topics(Cluster *cluster, Waiter waiter, GError **error)
{
    g_autoptr(rd_kafka_t) client = cluster_connect(cluster, NULL, error);
    if (!client || !topics_create(client, waiter, error))
        return NULL;
    topics_look_up(client);
    return g_steal_pointer(&client);
}

bool bus_create_topics(const Config *config, Waiter waiter, GError **error)
{
    g_autoptr(Cluster) cluster = cluster_new(config, CLUSTER_SILENT, error);
    g_autoptr(rd_kafka_t) client = cluster ? producer_with_topics(cluster, waiter, error) : NULL;
    return client != NULL;
}

static int publish(Bus *bus, const Json *messages, Waiter waiter, GError **error)
{
    KafkaBus *kafka = (KafkaBus *)bus;
    if (!kafka->producer &&
        !(kafka->producer = producer_with_topics(kafka->cluster, waiter, error)))
        return 0;
    int taken = producer_send(kafka->producer, messages, waiter, error);
    if (taken < json_length(messages))
        g_clear_pointer(&kafka->producer, cluster_discard);
    return taken;
}

static void consume(Bus *bus, const char *topic, RecordHandler *handler, BatchHandler *batch)
{
    KafkaBus *kafka = (KafkaBus *)bus;
    g_ptr_array_add(kafka->consumers, consumer_start(kafka->cluster, topic, handler, batch,
                                                     bus->store, &kafka->closing));
}

static void close_bus(Bus *bus)
{
    KafkaBus *kafka = (KafkaBus *)bus;
    stop_request(&kafka->closing);
    cluster_discard(kafka->producer);
    g_ptr_array_unref(kafka->consumers);
    cluster_release(kafka->cluster);
    g_free(kafka);
}

Bus *kafka_bus_open(Store *store, GError **error)
{
    static const BusBackend backend = {publish, consume, close_bus};
    Cluster *cluster = cluster_new(store_config(store), CLUSTER_LOGGED, error);
    if (!cluster)
        return NULL;
    KafkaBus *kafka = g_new0(KafkaBus, 1);
    kafka->bus = (Bus){&backend, store};
    kafka->cluster = cluster;
    kafka->consumers = g_ptr_array_new_with_free_func((GDestroyNotify)consumer_join);
    return &kafka->bus;
}
