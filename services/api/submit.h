/* Turns a submission into a stored task, whether it came over HTTP or from the bus. */
#pragma once

#include "store/store.h"

#define SUBMIT_MAX_BYTES (512 << 10)
#define SUBMIT_MAX_KEY_BYTES 255

typedef struct {
    const char *body; /* need not be terminated */
    size_t size;
    const char *key;    /* the Idempotency-Key or the record's key; NULL if there is none */
    const char *record; /* names one record of the bus for ever; NULL for HTTP */
} Delivery;

/*
 * Returns the id of the new task, or of the one that this delivery repeats: the same record, or the
 * same key and body within 24 hours. Over HTTP, a key that came with another body is a conflict.
 */
MUST_CHECK char *submit_task(Store *store, const Delivery *delivery, GError **error);

/* The same for a task of one job, as a request has it. `key` may be NULL. */
MUST_CHECK char *submit_job(Store *store, const Json *job, const char *key, GError **error);

/* Whether the submission is at fault. Its code is then fault_name, and trying again is useless. */
bool submit_was_refused(const GError *error);
