#include "bus/kafka/topics.h"

#include "base/clock.h"
#include "store/journal.h"
#include "workflow/node.h"

/* Partitions limit no parallelism, since a consumer only passes records on to the database. */
#define PARTITIONS 3
#define BROKERS_DEFAULT (-1)

static GStrv topic_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_add_many(names, TOPIC_SUBMIT, TOPIC_REJECTED, TOPIC_EVENTS, NULL);
    for (Node node = 0; node < NODE_COUNT; node++) {
        g_autofree char *name = g_strconcat(TOPIC_STEP_PREFIX, node_name(node), NULL);
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static void request(rd_kafka_t *client, rd_kafka_queue_t *answers)
{
    g_autoptr(GPtrArray) topics =
        g_ptr_array_new_with_free_func((GDestroyNotify)rd_kafka_NewTopic_destroy);
    g_auto(GStrv) names = topic_names();
    char reason[128];
    for (char **name = names; *name; name++)
        g_ptr_array_add(topics, rd_kafka_NewTopic_new(*name, PARTITIONS, BROKERS_DEFAULT, reason,
                                                      sizeof reason));
    rd_kafka_CreateTopics(client, (rd_kafka_NewTopic_t **)topics->pdata, topics->len, NULL,
                          answers);
}

static bool is_settled(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
           code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION;
}

static bool check_answer(rd_kafka_event_t *answer, GError **error)
{
    if (rd_kafka_event_error(answer))
        return fail(error, FAULT_UNAVAILABLE, "cannot create Kafka's topics: %s",
                    rd_kafka_event_error_string(answer));
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer), &count);
    for (size_t i = 0; i < count; i++) {
        if (!is_settled(rd_kafka_topic_result_error(results[i])))
            return fail(error, FAULT_UNAVAILABLE, "cannot create Kafka's topic %s: %s",
                        rd_kafka_topic_result_name(results[i]),
                        rd_kafka_topic_result_error_string(results[i]));
    }
    return true;
}

bool topics_create(rd_kafka_t *client, Waiter waiter, GError **error)
{
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(client);
    request(client, answers);
    double deadline = clock_monotonic() + CLUSTER_PATIENCE_SEC;
    do {
        g_autoptr(rd_kafka_event_t) answer = rd_kafka_queue_poll(answers, CLUSTER_POLL_MS);
        if (answer)
            return check_answer(answer, error);
    } while (cluster_keep_waiting(client, waiter, deadline, error));
    return false;
}

void topics_look_up(rd_kafka_t *producer)
{
    g_auto(GStrv) names = topic_names();
    for (char **name = names; *name; name++) {
        rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, *name, NULL);
        if (topic)
            rd_kafka_topic_destroy(topic); /* the client goes on knowing it */
    }
    const struct rd_kafka_metadata *answer = NULL;
    if (rd_kafka_metadata(producer, false, NULL, &answer, CLUSTER_POLL_MS) == 0)
        rd_kafka_metadata_destroy(answer);
}
