/* A private database and the five services, as children of this process. */
#pragma once

#include "store/store.h"

typedef struct Stack Stack;

/*
 * Locks the state folder, and returns once its database answers with the present schema. Sets
 * `config->database_url`. The settings must outlive the stack.
 */
MUST_CHECK Stack *stack_open(const char *state_path, Config *config, GError **error);

/* Stops every process that the stack started, and waits for it. */
void stack_close(Stack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, stack_close)

Store *stack_store(const Stack *stack);

/*
 * Starts the services with this process's environment, changed by `settings`, an object of
 * variables and their values. A secret goes only to the services that need it.
 */
MUST_CHECK bool stack_start_services(Stack *stack, const Json *settings, GError **error);

/* Restarts what has died. Fails if something cannot run, or the disk stays full. */
MUST_CHECK bool stack_tend(Stack *stack, GError **error);
