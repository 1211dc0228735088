/*
 * The container of a sandbox, which does nothing until commands are executed in it.
 *
 * Its main process only reads its standard input, which the service holds open and never writes.
 * However the service dies, the kernel closes that connection, the process ends and the daemon
 * removes the container. The process runs under a timer too, in case the service is frozen, and as
 * a user of its own, so that no command can tamper with it.
 */
#pragma once

#include "sandbox/docker/engine.h"
#include "sandbox/sandbox.h"

typedef struct Container Container;

MUST_CHECK Container *container_start(Engine *engine, const SandboxSpec *spec, GError **error);
const char *container_id(const Container *container);

/* Whether the kernel has killed one of its processes for want of memory since a Unix time. */
bool container_ran_out_of_memory(const Container *container, double since);

/* Whether the daemon that started it is away, or has been replaced by another. */
bool container_lost_its_daemon(const Container *container);

/* Returns when its processes are gone. */
void container_remove(Container *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Container, container_remove)

/* Removes containers whose service died between creating and starting them. */
void container_remove_orphans(Engine *engine);
