/* The actions that only look. Each gives redacted text, of about `max_bytes` at most. */
#pragma once

#include "agent/desk.h"
#include "agent/guard.h"
#include "base/stop.h"

typedef struct {
    const Desk *desk;
    const Guard *guard;
    const char *key; /* for redact */
    size_t max_bytes;
    const Stop *stop;
} Browser;

/* The whole tree if it is small, else the folder's own entries. */
MUST_CHECK char *browse_list(const Browser *browser, const char *path, GError **error);

/* The lines as they are, so that a block can be copied. `first` and `last` may be 0. */
MUST_CHECK char *browse_read(const Browser *browser, const char *path, int first, int last,
                             GError **error);

/* Lines "path:number: text", or "" if there is no match. */
MUST_CHECK char *browse_search(const Browser *browser, const char *path, const char *query,
                               GError **error);
