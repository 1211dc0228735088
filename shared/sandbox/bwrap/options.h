/* The command line of bubblewrap: what a sandbox sees of the host, and its hard limits. */
#pragma once

#include "sandbox/backend.h"

/* The descriptors that bubblewrap is started with. */
enum {
    BWRAP_FD_OPTIONS = 3,
    BWRAP_FD_STATUS,
    BWRAP_FD_PASSWD,
    BWRAP_FD_GROUP,
};

/* Files that name the sandbox's user and none of the host's. */
#define BWRAP_PASSWD "nobody:x:65534:65534:nobody:/tmp:/bin/sh\n"
#define BWRAP_GROUP "nogroup:x:65534:\n"

/*
 * The NUL-terminated options that bubblewrap reads from BWRAP_FD_OPTIONS, where no process list
 * shows them. sources[n] is the path at which it finds the spec's nth mount.
 */
GString *bwrap_options(const SandboxSpec *spec, const char *const *sources, const Launch *launch);

GStrv bwrap_argv(const char *program, const Config *config, const Launch *launch);
