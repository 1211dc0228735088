/*
 * What a library's own tests, examples and tools were seen to call: fuzz/recorded.calls.
 *
 * It is a row of slices, the best first. A slice is a trace (trace.c) of calls that share objects.
 * The programs may have written anything into it, so every call here has a function of the API or
 * makes one of its records, and every object that a call is given was left by an earlier one.
 */
#pragma once

#include "calls/calls.h"

#define RECORDING_FILE "recorded.calls"
#define RECORDING_MAX_BYTES (16 << 20)
#define RECORDING_MAX_SLICES 2000

typedef struct Recording Recording;

/* It borrows the model. `text` may be NULL, which is a recording of nothing. */
Recording *recording_read(const char *text, const Api *api);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* An array of Calls. */
const GPtrArray *recording_slices(const Recording *recording);

/* One call, and the slice that has it. */
typedef struct {
    const Calls *slice;
    const Call *call;
    guint position;
} Sighting;

/* An array of Sighting, which is empty for a function that was never called. */
const GArray *recording_of(const Recording *recording, const ApiFunction *function);
