/*
 * A list of inputs that one process runs in turn. Nothing here does I/O.
 *
 * A native fuzzer saves its history as such a list when it dies, and takes one in place of an
 * input. sherpa_build/runtime/inputs.c has the format.
 */
#pragma once

#include "base/fault.h"

typedef struct {
    const char *bytes; /* within the text that was parsed */
    size_t size;
    guint64 times; /* in a row */
} SequenceEntry;

/* A sequence is an array of entries. NULL if the text is no list; a cut entry ends it. */
GArray *sequence_parse(const GString *text);

GString *sequence_text(const GArray *sequence);

/* How many inputs it runs. */
guint64 sequence_count(const GArray *sequence);

/* The same for a text; 0 if that is no list. */
guint64 sequence_count_in(const GString *text);

typedef enum {
    SEQUENCE_CRASHES,
    SEQUENCE_SURVIVES,
    SEQUENCE_STOP, /* there is no time for more tries */
} SequenceResult;

typedef SequenceResult SequenceTest(const GArray *sequence, void *context);

/* Given one that crashes, the text of the smallest that `test` has seen crash. */
GString *sequence_shrink(const GArray *sequence, SequenceTest *test, void *context);
