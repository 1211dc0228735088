/*
 * The Kafka cluster as one process sees it: how its clients are set up, and what they complain of.
 * Any thread may call any of these.
 *
 * A client that has met trouble is not mended but discarded, and its successor begins by creating
 * the topics. That one path also serves a first start, and a broker that has lost its data.
 */
#pragma once

#include "bus/bus.h"

#include <librdkafka/rdkafka.h>

/* How long a client waits for one answer, and how often it asks its Waiter meanwhile. */
#define CLUSTER_PATIENCE_SEC 10.0
#define CLUSTER_POLL_MS 100

typedef struct Cluster Cluster;

typedef enum {
    CLUSTER_LOGGED,
    CLUSTER_SILENT, /* for a command, whose terminal is no log */
} ClusterVoice;

/* Reads and checks SHERPA_KAFKA_CONFIG. It contacts no broker. */
MUST_CHECK Cluster *cluster_new(const Config *config, ClusterVoice voice, GError **error);
void cluster_release(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_release)

/* A new client: a member of `group`, or a producer whose reports are events if that is NULL. */
MUST_CHECK rd_kafka_t *cluster_connect(Cluster *cluster, const char *group, GError **error);

/* Destroys a client, or leaves that to the background if it takes long. NULL is allowed. */
void cluster_discard(rd_kafka_t *client);

/* Asks the waiter, and past the deadline fails with the clients' latest complaint. */
MUST_CHECK bool cluster_keep_waiting(const rd_kafka_t *client, Waiter waiter, double deadline,
                                     GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_t, cluster_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_queue_t, rd_kafka_queue_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
