/* The five services and the servers that they need, as children of this process. */
#pragma once

#include "sherpa/kafka.h"
#include "store/store.h"

typedef struct Stack Stack;

/*
 * Locks the state folder, and returns once the database answers with the present schema. If
 * `config->database_url` is empty, starts a private one and sets it. The settings must outlive the
 * stack.
 */
MUST_CHECK Stack *stack_open(const char *state_path, Config *config, GError **error);

/* Stops every process that the stack started, and waits for it. */
void stack_close(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_close)

Store *stack_store(const Stack *stack);

MUST_CHECK bool stack_start_kafka(Stack *stack, const KafkaProgram *program, int port,
                                  GError **error);

/*
 * Starts the services with this process's environment, changed by `settings`, an object of
 * variables and their values, in which one service's own are an object under its name. A secret
 * goes only to the services that need it, and an address to listen on only to the API.
 */
MUST_CHECK bool stack_start_services(Stack *stack, const Json *settings, GError **error);

/* Restarts what has died. Fails if something cannot run, or the disk stays full. */
MUST_CHECK bool stack_tend(Stack *stack, GError **error);

/*
 * From now on, says on stderr when something has died, and stack_tend waits out a full disk or a
 * state folder that is moved away.
 */
void stack_report_deaths(Stack *stack);
