/* The calls of a crash, summed up by operation, since that is what a rule is for. */
#pragma once

#include "calls/calls.h"
#include "crash/report.h"

/* Beside the marks of a Value: it is the first of the operation's objects. */
#define MARK_FIRST (1U << 16)

/* All text is interned. */
typedef struct {
    const char *kind; /* object, result, handle, memory, number, bytes or callback */
    const char *operation;
    const char *name;
    unsigned marks;
} Argument;

typedef struct {
    const char *name;
    bool is_main;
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

Trace trace_read(const char *output, const Report *report);

void trace_clear(Trace *trace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)
