/* A thread that reads one topic, in the consumer group of the same name, until it is stopped. */
#pragma once

#include "bus/kafka/cluster.h"

#include "base/stop.h"

typedef struct Consumer Consumer;

/* The cluster, the store and the stop must outlive it. */
Consumer *consumer_start(Cluster *cluster, const char *topic, RecordHandler *handler,
                         BatchHandler *batch, Store *store, const Stop *stop);

/* Waits for it to leave its group, and frees it. The stop must have been requested. */
void consumer_join(Consumer *consumer);
