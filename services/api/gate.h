/* Who may call the API. These decisions are pure. */
#pragma once

#include <stdbool.h>

/* Headers that the request lacks are NULL. */
typedef struct {
    const char *authorization;
    const char *host;
    const char *origin;
} Caller;

typedef enum {
    GATE_OPEN,
    GATE_NO_TOKEN,
    GATE_FOREIGN_HOST,
    GATE_FOREIGN_ORIGIN,
} GateVerdict;

/*
 * With a token, the caller must have it. Without one, the API is on loopback, where the danger is a
 * web page in the user's browser: it would have to come from another origin, or reach us under a
 * host name of its own.
 */
GateVerdict gate_judge(const char *token, Caller caller);

/* Whether "host" or "host:port" names this machine and no other. */
bool gate_is_loopback(const char *authority);
