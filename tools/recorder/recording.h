/* Gathers the logs of many processes into the slices and documents that are worth keeping. */
#pragma once

#include "apimodel/api.h"

#define MAX_SLICES 2000
#define MAX_RECORDING_BYTES (16U << 20)

typedef struct Recording Recording;

/* It borrows the Api. */
Recording *recording_new(const Api *api);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

void recording_add_log(Recording *recording, const guint8 *bytes, size_t size);

typedef struct {
    GString *calls;       /* the slices as a trace, the best first */
    GPtrArray *documents; /* GBytes, which belong to the Recording */
    Json *counts;         /* programs, calls, slices, documents, functions */
} Recorded;

Recorded recording_finish(Recording *recording);
void recorded_clear(Recorded *recorded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorded, recorded_clear)
