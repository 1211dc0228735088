/* What sandbox.c needs of a back end. Private to this module. */
#pragma once

#include "base/process.h"
#include "sandbox/capture.h"
#include "sandbox/sandbox.h"

#define MEBIBYTE ((gint64)1 << 20)

/* A command with its defaults filled in. */
typedef struct {
    const char *const *argv;
    char **environment;
    const char *directory;
    int lifetime_sec; /* after which it dies even if the service is frozen; 0 is never */
    Capture *capture; /* lives until the back end's `end` returns */
} Launch;

typedef enum {
    COMMAND_RUNNING,
    COMMAND_EXITED,
    COMMAND_FAULTED,
} CommandState;

/* A back end runs one command at a time: start, advance any number of times, end. */
typedef struct {
    const char *name;
    /* Returns the `self` of the other functions. The spec outlives it. */
    void *(*open)(const SandboxSpec *spec, GError **error);
    bool (*start)(void *self, const Launch *launch, GError **error);
    /* Passes on the output that comes within `seconds`. Sets *status or *error at the end. */
    CommandState (*advance)(void *self, double seconds, int *status, GError **error);
    /* Kills what is left of the command, and returns when it is gone. */
    void (*end)(void *self);
    void (*close)(void *self);
} Backend;

extern const Backend bwrap_backend;
extern const Backend docker_backend;

bool bwrap_is_installed(void);

/* Whom a sandbox runs as on the host: the service's own account, unless that is root. */
Account backend_account(void);

/* The hard limit on one file. It lies past the polled limit on all, so that the poll reports it. */
gint64 backend_max_file_bytes(const Config *config);

/* Seconds for a back end's own timer, a little after the service would act; 0 for INFINITY. */
int backend_lifetime(double seconds);

bool backend_fail_memory(const Config *config, GError **error);

#define each_mount(mount, spec)                        \
    for (const SandboxMount *(mount) = (spec)->mounts; \
         (mount) < (spec)->mounts + SANDBOX_MAX_MOUNTS && (mount)->folder; (mount)++)
