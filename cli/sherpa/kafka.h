/* A one-node Apache Kafka in a state folder's kafka/. Maven fetches it once for each user. */
#pragma once

#include "sherpa/supervisor.h"
#include "workspace/folder.h"

typedef struct {
    char *java;
    char *jars; /* the folder that holds its class path */
} KafkaProgram;

/* Finds Java, and fetches Kafka unless it is in the cache. A signal fails it as cancelled. */
MUST_CHECK bool kafka_install(KafkaProgram *program, GError **error);

void kafka_program_clear(KafkaProgram *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KafkaProgram, kafka_program_clear)

/* Formats its storage if need be and starts it. It does not answer yet. The caller holds the lock.
 */
MUST_CHECK bool kafka_start(const KafkaProgram *program, int port, const Folder *state, int lock_fd,
                            Supervisor *supervisor, GError **error);
