/*
 * Child processes that do not outlive their parent.
 *
 * The kernel signals a child when the thread that started it ends, so start children from a thread
 * that lives at least as long as they should. Each child leads its own session: a terminal's Ctrl-C
 * reaches only the parent, which decides what it means.
 */
#pragma once

#include "base/fault.h"

#include <sys/types.h>

#define PROCESS_MAX_DESCRIPTORS 8

typedef struct {
    uid_t uid;
    gid_t gid;
} Account;

/* The account for children that must not be root: `preferred` if it exists, else nobody's. */
Account process_unprivileged_account(const char *preferred);

typedef struct {
    const char *const *argv;        /* argv[0] is a path; PATH is not searched */
    const char *const *environment; /* NULL is an empty one */
    const char *directory;          /* NULL is the parent's */
    /* descriptors[n] becomes the child's descriptor n. 0 leaves it closed, or /dev/null below 3. */
    int descriptors[PROCESS_MAX_DESCRIPTORS];
    const Account *account; /* for a parent that is root; NULL keeps the parent's */
    int orphan_signal;      /* what the child gets when the parent dies; 0 is SIGKILL */
    /*
     * Runs in the child before it changes account, and returns false with errno set to fail the
     * start. Other threads' locks may be held there, so it may only make system calls.
     */
    bool (*prepare)(void *context);
    void *context;
} ProcessSpec;

/* The child's id once it is executing its program, or -1. */
MUST_CHECK pid_t process_start(const ProcessSpec *spec, GError **error);

/*
 * Waits up to `seconds` for the child to end, and reaps it if it does. *status, unless NULL, gets
 * its exit status or 128 plus the signal.
 */
bool process_wait(pid_t pid, double seconds, int *status);

/* Sends `signal`, and SIGKILL to the child's whole group after `grace_sec`. Returns its status. */
int process_end(pid_t pid, int signal, double grace_sec);
