/*
 * A control makes the calls of a crash with other bytes. Where that works, the order of the calls
 * and the origin of their objects are sound, and only data has made the difference.
 */
#pragma once

#include "calls/calls.h"
#include "calls/input.h"

/* Counts the runs in which the calls before the crashing one went as they did in the crash. */
typedef struct {
    int returned;  /* and that call returned, and nothing crashed */
    int succeeded; /* those of them in which it did not report a failure */
    int crashed;
    int crashed_on_documents; /* those of them that had another document of the corpus */
    /* It returns on the crash's own objects once its numbers are ordinary. */
    bool works_on_same;
    GPtrArray *callbacks; /* the interned names of the stubs that ran in a clean one; may be NULL */
} Control;

void control_clear(Control *control);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Control, control_clear)

/* The input with ordinary numbers for its last step. NULL unless the crashing call has others. */
GBytes *control_with_ordinary_numbers(const Input *crash, const Calls *calls);

/* Whether the library receives the document and no text, so that other texts change nothing. */
bool control_needs_no_texts(const Input *crash, const Calls *calls);

/* Arrays of GBytes: the input with other texts, and with each of an array of documents. */
GPtrArray *control_with_texts(const Input *crash);
GPtrArray *control_with_documents(const Input *crash, const GPtrArray *documents);

/*
 * An array of GBytes: the input with one of its earlier steps made less often. The last two stay,
 * so one that works shows that the second may follow the first.
 */
GPtrArray *control_with_less_history(const Input *crash);

/* Counts one run. `run` is NULL for a harness that has no trace, and so shows only how it ended. */
void control_add(Control *control, const Calls *crash, const Calls *run, bool has_crashed);
