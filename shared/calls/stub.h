/* The callbacks that generated code gives to a library. */
#pragma once

#include "calls/emit.h"

typedef enum {
    STUB_IN_ENGINE, /* it answers by a variable: its own name with "_manner" */
    STUB_ALONE,     /* it ignores what it is given */
    STUB_PRINTING,  /* it prints that, so that a bad pointer shows */
} StubKind;

typedef struct {
    StubKind kind;
    guint32 manner; /* unless it is in the engine: 0 gives the likeliest answers */
    GBytes *bytes;  /* likewise: what it delivers, or NULL */
    bool is_open;   /* it delivers a FILE instead, whose variable has its name with "_source" */
} StubStyle;

/* Whether a callback of this type has a buffer to fill. */
bool callback_reads(const ApiType *type);

/* Whether a harness can write a function of this type that does no harm. */
bool callback_is_possible(const ApiType *type);

/* Writes one into the file's support, unless that has it already, and gives its name. */
const char *stub_write(Emitter *file, const ApiType *type, const char *wish, StubStyle style);
