/* Gathers the logs of many processes into the slices and documents that are worth keeping. */
#pragma once

#include "apimodel/api.h"

#define MAX_SLICES 2000
#define MAX_RECORDING_BYTES (16U << 20)

typedef struct Collection Collection;

/* It borrows the Api. */
Collection *collection_new(const Api *api);
void collection_free(Collection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collection, collection_free)

void collection_add_log(Collection *collection, const guint8 *bytes, size_t size);

typedef struct {
    GString *calls;       /* the slices as a trace, the best first */
    GPtrArray *documents; /* GBytes, which belong to the Collection */
    Json *counts;         /* programs, calls, slices, documents, functions */
} Recorded;

Recorded collection_finish(Collection *collection);
void recorded_clear(Recorded *recorded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorded, recorded_clear)
