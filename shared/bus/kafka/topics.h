/* The topics that Sherpa uses. */
#pragma once

#include "bus/kafka/cluster.h"

/* Creates those that are missing. Where the client may not create topics, the operator has to. */
MUST_CHECK bool topics_create(rd_kafka_t *client, Waiter waiter, GError **error);

/* Left to itself, a producer holds its first message to each topic for up to a second. */
void topics_look_up(rd_kafka_t *producer);
