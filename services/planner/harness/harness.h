/*
 * Writes a standalone harness for one call, or for several behind a selector.
 *
 * The harness reads its input as
 *
 *     document [NUL field]... choices
 *
 * The document goes to the main parser and each field to a further string, such as a key. Choices
 * are a fixed number of bytes that pick the call, its flags and its capacities. They come last, so
 * that a sample file with a suffix is a valid input.
 */
#pragma once

#include "planner/harness/call.h"

typedef struct {
    char *text;
    const char *extension; /* with its dot */
    int choice_bytes;
    GArray *fields; /* int: how many each call takes */
} Harness;

/* `calls` is an array of Call, of at most HARNESS_MAX_CALLS. */
MUST_CHECK Harness *harness_write(const Caller *caller, const GPtrArray *calls, GError **error);
void harness_free(Harness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harness, harness_free)

#define HARNESS_MAX_CALLS 10000

/* An input that gives one of the calls a document, `field` as each field, and default choices. */
GByteArray *harness_seed(const Harness *harness, guint call, GBytes *document, const char *field);
