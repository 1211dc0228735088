/* The callbacks that generated code gives to a library. */
#pragma once

#include "calls/emit.h"

typedef enum {
    STUB_IN_ENGINE, /* it answers by a variable: its own name with "_manner" */
    STUB_ALONE,     /* it ignores what it is given */
    STUB_PRINTING,  /* it prints that, so that a bad pointer shows */
} StubKind;

/* What a stub does beyond what its own type shows. */
typedef enum {
    DUTY_NONE,
    DUTY_LEAVE, /* it must not return */
    DUTY_PEEK,  /* it lends the input's next piece, which stays the next */
    DUTY_SKIP,  /* it passes over so many bytes of the input */
    DUTY_COUNT, /* it says how many are left */
    DUTY_SEEK,  /* it goes to another place in the input */
    DUTY_TELL,  /* it says which place that is */
    DUTY_END,   /* it says whether none is left */
} StubDuty;

typedef struct {
    StubKind kind;
    guint32 manner; /* unless it is in the engine: 0 gives the likeliest answers */
    StubDuty duty;
} StubStyle;

/* Whether a callback of this type delivers input: into a buffer, or by lending it. */
bool callback_reads(const ApiType *type);

/* Whether one is handed bytes and their number. */
bool callback_writes(const ApiType *type);

/* Whether a harness can write a function of this type that does no harm. */
bool callback_is_possible(const ApiType *type);

static inline StubDuty callback_duty(const ApiParameter *callback)
{
    return callback->is_fatal ? DUTY_LEAVE : DUTY_NONE;
}

/* Whether the library's calls may be left by a jump, so that a stub may do that too. */
bool stub_may_leave(const Api *api);

/* Whether the file has a stub that does, by longjmp to STUB_LANDING. */
bool stub_has_left(const Emitter *file);
#define STUB_LANDING "harness_landing"

/* Outside the engine, the statement that gives stubs the bytes which they are to deliver. */
const char *stub_supply(Emitter *file, const char *data, const char *size);

/* Each writes into the file's support, unless that has it already, and gives its name. */

const char *stub_write(Emitter *file, const ApiType *type, const char *wish, StubStyle style);

/* A callback that calls one of its parameter's `functions`, with its context for the object. */
const char *stub_write_delegate(Emitter *file, const ApiType *type, const ApiFunction *function);
