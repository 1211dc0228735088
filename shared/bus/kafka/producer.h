/* Publishing rows of the outbox. */
#pragma once

#include "bus/kafka/cluster.h"

/*
 * As bus_publish. After a failure, discard the client: it still holds messages, and reports on them
 * would refer to memory that is gone.
 */
MUST_CHECK int producer_send(rd_kafka_t *client, const Json *messages, Waiter waiter,
                             GError **error);
