/* A started fuzzer that replays inputs in forks of itself. sherpa_build/runtime/server.c is in it.
 */
#pragma once

#include "base/fault.h"

typedef struct Server Server;

/* It starts with the first replay, and again if it has died. All of it writes to the file `output`.
 */
Server *server_new(char *const *argv, char *const *environment, const char *output);
void server_free(Server *server);

typedef struct {
    const char *const *settings; /* NAME=VALUE, for its environment */
    char *const *paths;
    guint count;
    int timeout_sec;  /* of each input, after which the fuzzer reports a hang */
    double limit_sec; /* of them all */
    int memory_mb;
    bool finds_leaks;
    guint32 known_leak; /* a leak of so many bytes gets no report; 0, or SERVER_ANY_LEAK */
    bool finds_news;    /* it prints SERVER_NEWS and the path of each that reaches new code */
} Replay;

#define SERVER_ANY_LEAK G_MAXUINT32
#define SERVER_RUNNING "Running: "
#define SERVER_LEAKED "\nLeaked bytes: "
#define SERVER_NEWS "\nNew code: "

typedef enum {
    REPLAY_PASSED,
    REPLAY_FAILED,
    REPLAY_STOPPED, /* at the limit of its time or memory */
} ReplayEnd;

/* Runs the files in turn, up to the first that fails. The output is only this replay's. */
ReplayEnd server_replay(Server *server, const Replay *replay);
