/*
 * The only way to run anything that reads or executes a repository's content.
 *
 * Both back ends, Docker and bubblewrap, give the same: an unprivileged user with no capabilities,
 * no network unless asked for, no variable of the caller's, a read-only system with the toolchain
 * on PATH, a bounded /tmp, and only the folders that the caller mounts. Between two commands of one
 * sandbox only writable mounts are sure to persist. No process outlives its sandbox or the service.
 *
 * When a command has ended, so has every process that it started, and what it left in writable
 * mounts is the service's own: readable by all, and never setuid. A service that is root runs its
 * sandboxes as nobody, so what it mounts read-only must be readable by all.
 *
 * A sandbox belongs to the thread that opened it.
 */
#pragma once

#include "base/stop.h"
#include "config/config.h"
#include "workspace/folder.h"

#define SANDBOX_MAX_MOUNTS 8
#define SANDBOX_MAX_OUTPUT_BYTES (512 << 10)
#define SANDBOX_MAX_LINE_BYTES 4096

typedef struct {
    const Folder *folder; /* NULL ends the list */
    const char *at;       /* an absolute path; a mount may lie within an earlier one */
    bool writable;        /* all in it is the sandbox user's while a command runs */
} SandboxMount;

typedef struct {
    const Config *config; /* chooses the back end and sets the limits */
    const Stop *stop;     /* ends a command early, and bounds the sandbox's life */
    const char *name;     /* unique to the job, step and attempt */
    const char *image;    /* for Docker; NULL is the configured runtime image */
    bool network;         /* for fetching only */
    SandboxMount mounts[SANDBOX_MAX_MOUNTS];
} SandboxSpec;

typedef struct {
    const char *const *argv;
    const char *const *environment; /* NAME=value strings, which no process list shows; or NULL */
    const char *directory;          /* NULL is /tmp */
    double timeout_sec;             /* 0 leaves only the Stop's deadline */
    bool keeps_nul;                 /* for a listing; otherwise each NUL of the output becomes ? */
    /* Gets each line of stdout and stderr without its newline, cut at SANDBOX_MAX_LINE_BYTES. */
    void (*on_line)(const char *line, void *context);
    /* Called about ten times a second. Returning false kills the command. */
    bool (*on_tick)(void *context);
    void *context;
} SandboxCommand;

typedef enum {
    SANDBOX_EXITED,    /* by itself */
    SANDBOX_TIMED_OUT, /* killed after timeout_sec */
    SANDBOX_DISMISSED, /* killed because on_tick said so */
} SandboxEnd;

/* Declare it as: g_auto(SandboxResult) result = {0}; */
typedef struct {
    SandboxEnd end;
    int status; /* the exit status, or 128 plus the signal */
    /* stdout and stderr together. Past SANDBOX_MAX_OUTPUT_BYTES the middle is left out. */
    GString *output;
} SandboxResult;

void sandbox_result_clear(SandboxResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxResult, sandbox_result_clear)

typedef struct Sandbox Sandbox;

/* The spec is copied. What it points to must outlive the sandbox. */
MUST_CHECK Sandbox *sandbox_open(const SandboxSpec *spec, GError **error);

/*
 * Runs one command to its end. A command that fails is a result, not an error. Errors are
 * FAULT_CANCELLED and FAULT_OUT_OF_TIME from the Stop, FAULT_RESOURCE_EXHAUSTED for a command that
 * was killed at a limit, and the faults of the back end. `result->output` is set in every case.
 */
MUST_CHECK bool sandbox_run(Sandbox *sandbox, const SandboxCommand *command, SandboxResult *result,
                            GError **error);

void sandbox_close(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_close)

/* The back end that these settings lead to, "docker" or "bwrap". */
const char *sandbox_backend_name(const Config *config);

/*
 * Runs a command in a sandbox of the named back end. The error gives the cause and the remedy.
 * A Docker daemon that answers but lacks the runtime image passes, since the first job builds it.
 */
MUST_CHECK bool sandbox_probe(const Config *config, const char *backend, GError **error);
