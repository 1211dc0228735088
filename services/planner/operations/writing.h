/* Private to the writing of the operations' harness. */
#pragma once

#include "calls/emit.h"
#include "planner/operations/repertoire.h"

typedef struct {
    Emitter file;
    const Repertoire *repertoire;
    GString *releasers; /* the rows of their table */
    bool stubs_leave;   /* by a jump, out of any call */
} Writer;

/* One operation's function. */
typedef struct {
    Writer *writer;
    Scope scope;   /* up to the call */
    Source *after; /* what follows the call */
    const char *values[POSITION_RECEIVER + 1];
    const char *count; /* an expression for the number that the call returns, if it does */
} Writing;

/* In write_support.c. Declares an array of numbers. */
void write_table(const Emitter *file, Source *into, const char *name, const GPtrArray *values);

/* There too. Each writes what it names, unless that is there already. */

const char *write_traits(Writer *writer, unsigned traits);
/* The constant that stands for a type; NULL if no operation takes it. */
const char *write_type(Writer *writer, const ObjectType *type);
/* A HarnessRelease, or "NULL". `record` is what RELEASE_BY_DELETE deletes. */
const char *write_release(Writer *writer, Release release, const char *record);
/* A table of the enum's values, or NULL if it has none. */
const char *write_enumerators(Writer *writer, const char *name);
/* A callback of this type. The variable by which it answers is that name with "_manner". */
const char *write_stub(Writer *writer, const ApiType *type, const char *wish, StubDuty duty);
/* A function that fills a stream's windows and returns the room for output. */
const char *write_refill(Writer *writer, const ObjectType *type);

/* In write_values.c. */

/* An expression that chooses a number of this type. */
const char *write_number(Writing *writing, const char *name, const ApiParameter *number,
                         unsigned traits);
/* Declares what GIVE_BY_ROLE asks for, and sets its value and its partner's. */
void write_value(Writing *writing, const Operation *operation, int position);
/* Adds the lines that take over what the call left in a variable of this type. */
void write_product(Writing *writing, const char *name, const char *value, const ApiType *type,
                   const Slot *slot);

/* In write_call.c and write_extras.c. Each fills the writing's scope. */
void write_call(Writing *writing, const Operation *operation);
void write_extra(Writing *writing, const Operation *operation);
