/*
 * The one error convention.
 *
 * A function that can fail takes a GError last and returns false or NULL. The error's code is a
 * Fault, which tells callers what kind of trouble it is; its message names the operation and its
 * object. Callers add context with g_prefix_error, and whoever stops the error reports it, once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))

typedef enum {
    FAULT_INVALID,     /* the input is wrong, and the message says how to mend it */
    FAULT_TOO_LARGE,   /* the input is past a limit of size */
    FAULT_QUEUE_FULL,  /* the input is fine, but too much is waiting already */
    FAULT_CONFLICT,    /* the input contradicts an earlier one */
    FAULT_NOT_FOUND,   /* a file or record does not exist */
    FAULT_SYSTEM,      /* any other failed system call */
    FAULT_CANCELLED,   /* someone asked for the work to stop */
    FAULT_OUT_OF_TIME, /* the job's budget is spent */
    FAULT_UNAVAILABLE, /* the database or broker does not answer; trying again may work */
    FAULT_DATABASE,    /* the database refused a statement */
    FAULT_SOURCE,      /* the repository cannot be fetched or holds nothing to fuzz */
    FAULT_SANDBOX,     /* no sandbox can be started */
    FAULT_RESOURCE_EXHAUSTED,
    FAULT_DOCKER_DAEMON, /* the daemon refused */
    FAULT_DOCKER_AWAY,   /* it did not answer, or it restarted under a command */
    FAULT_BUILDKIT,
    FAULT_REGISTRY_DNS,
    FAULT_REGISTRY_TLS,
    FAULT_REGISTRY,
    FAULT_BUILD_TIMEOUT,
    FAULT_COUNT
} Fault;

/* Sets *error and returns false, so that a failure takes one line: return fail(error, ...). */
bool fail(GError **error, Fault fault, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* As fail, with the fault chosen by errno and its description appended. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Moves *cause into *error and returns false. */
bool fail_with(GError **error, GError **cause);

/* The fault of an error. One that GLib itself raised counts as FAULT_SYSTEM. */
Fault fault_of(const GError *error);

/* Whether there is an error, and of this fault. */
bool fault_is(const GError *error, Fault fault);

/* The name that clients see, such as "docker_daemon_unavailable". */
const char *fault_name(Fault fault);

/* Whether the machine is to blame, so that no change to the repository's build would help. */
bool fault_is_infrastructure(Fault fault);

/* What to do about a fault of the machine; NULL for any other. */
const char *fault_advice(Fault fault);

/* The message, followed by the fault's usual advice where it has some. */
char *fault_explain(const GError *error);
