/* Reads the log of one process. That process was a stranger's, so no byte of it is trusted. */
#pragma once

#include "recorder/probes.h"

typedef struct {
    GBytes *path;
    GBytes *content; /* NULL if the file was written */
} Opened;

/* A call with all that happened during it, or an EVENT_FREE, EVENT_DELIVERY or EVENT_GAP. */
typedef struct {
    Event event;
    GBytes *delivered;
    Seen *before, *after; /* one for each probe; `after` is NULL if the call never ended */
    bool is_thrown;
    GArray *freed;     /* guint64: serial numbers. Each of these arrays is NULL if it is empty. */
    GArray *callbacks; /* guint64: addresses */
    GArray *opened;    /* Opened */
} Entry;

typedef struct {
    char *program;        /* one word */
    GArray *entries;      /* Entry; the function of each call and gap is in the Api */
    GHashTable *contents; /* by hash */
} Log;

/* Reads as far as the log is sound. What it returns borrows nothing. */
Log *log_read(const Api *api, const guint8 *bytes, size_t size);
void log_free(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_free)

/* NULL if the log lacks it. */
GBytes *log_content(const Log *log, guint64 hash);
