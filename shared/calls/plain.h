/*
 * A plain harness: one plan of calls, or several behind a selector, with values left open.
 *
 * It reads its input as
 *
 *     document [NUL field]... choices
 *
 * The document goes to the main parser and each field to a further string, such as a key. Choices
 * are a fixed number of bytes that pick the plan, its flags and its capacities. They come last, so
 * that a sample file with a suffix is a valid input.
 */
#pragma once

#include "base/filename.h"
#include "calls/calls.h"

#define PLAIN_MAX_PLANS 10000

typedef struct {
    GPtrArray *plans; /* Calls */
    guint choice_bytes;
} Plain;

/* How many choice bytes pick among so many plans. A plan's own choices follow them. */
guint plain_selector_bytes(guint plans);

/* Each plan starts with the line "plans". NULL if there is none. */
Plain *plain_read(const char *text, const Api *api);
void plain_free(Plain *plain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plain, plain_free)

/* Its source, which stands alone. */
MUST_CHECK char *plain_print(const Plain *plain, GError **error);

/* An input that gives one of the plans a document, `field` as each field, and ordinary choices. */
GBytes *plain_seed(const Plain *plain, guint plan, GBytes *document, const char *field);

/* The plan that an input picks, with that input's values. It leaves the Plain fit only to free. */
Calls *plain_fill(Plain *plain, GBytes *bytes);
