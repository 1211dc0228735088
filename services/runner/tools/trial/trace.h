/* What the candidate says, under HARNESS_TRACE, of the operations that one input called. */
#pragma once

#include "runner/crash/report.h"

/* How the harness treats an argument at present. */
typedef enum {
    MARK_CHECKED =
        1 << 0, /* the library compares the number with a bound, or the pointer with null */
    MARK_KEPT = 1 << 1,
    MARK_OWNED = 1 << 2,
    MARK_TAKEN = 1 << 3,
    MARK_CHANGED = 1 << 4,
    MARK_DECLARED = 1 << 5, /* the number is an enumerator, a truth value or a set of flags */
    MARK_FIRST = 1 << 6,    /* of the operation's objects */
} Mark;

/* All text is interned. */
typedef struct {
    const char *kind; /* object, result, handle, memory, number, bytes or callback */
    const char *operation;
    const char *name;
    unsigned marks;
} Argument;

typedef struct {
    const char *name;
    guint number; /* 0 for the main one */
    bool takes_document;
    bool is_step;   /* of the input, and not called for the sake of one */
    bool keeps;     /* an object that it was given */
    bool changes;   /* such an object */
    bool is_bare;   /* it is given nothing */
    bool is_active; /* it is on the report's stack, which for a leak is that of the allocation */
} Called;

typedef struct {
    GArray *arguments; /* Argument, of the operations that were called */
    GArray *calls;     /* Called, each once, in the order of their first calls */
    GPtrArray *names;  /* of all the operations that the harness has */
    Called culprit;    /* under way at the crash, or else called last; no name if there is none */
} Trace;

/* NULL if the operation was not called. */
const Called *trace_find(const Trace *trace, const char *name);

/* The last step that is not the main operation, or NULL. */
const Called *trace_last_other_step(const Trace *trace);

/* Whether the operation has an argument of this kind with these marks. */
bool trace_has_argument(const Trace *trace, const char *operation, const char *kind,
                        unsigned marks);

/* Whether the output says that the operation returned. */
bool trace_has_return(const char *output, const char *name);

Trace trace_read(const char *output, const Report *report);

void trace_clear(Trace *trace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)
