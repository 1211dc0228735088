/* What the writers of harnesses share. */
#pragma once

#include "planner/harness/call.h"
#include "planner/harness/source.h"

/* The parts of embedded/ that a harness has only if it uses them. */
typedef enum {
    HELPER_CHOOSE = 1 << 0,
    HELPER_FIELD = 1 << 1,
    HELPER_COPY = 1 << 2,
    HELPER_STRING = 1 << 3,
    HELPER_BLOCK = 1 << 4,
    HELPER_CONTAINER = 1 << 5,
    HELPER_SCRATCH = 1 << 6,
} Helper;

/* One source file. */
typedef struct {
    const Api *api;
    bool is_cpp;
    GStringChunk *texts;
    GHashTable *names;   /* that are taken at file scope */
    Source *support;     /* callbacks and writers, which go before the functions that use them */
    GHashTable *writers; /* a Writer for each array of writing calls */
    unsigned helpers;    /* Helper */
    int includes;        /* how many of the model's it needs */
} Emitter;

/* One function in that file. */
typedef struct {
    Emitter *file;
    Source *body;
    GHashTable *names; /* of its variables */
    GQueue inputs;     /* Input, in the order in which the calls take them */
    int choice_bytes;  /* the most that it takes */
} Scope;

/* A copy of a part of the fuzzer's input. */
typedef struct {
    const char *argument;
    const char *size;
} Input;

void emitter_open(Emitter *file, const Api *api);
void emitter_clear(Emitter *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Emitter, emitter_clear)

/* The #include lines for the library's headers that the file has come to need. */
const char *emit_includes(Emitter *file);

/* The names of an enum's distinct values, without those that only mark its end. */
GPtrArray *emit_enumerators(const ApiEnum *enumeration);

void scope_open(Scope *scope, Emitter *file);
void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* Writes a static function without a result, whose body is the scope's. */
void scope_define(const Scope *scope, Source *into, const char *declarator);

/* Formats text that lives as long as the emitter. */
const char *emit_text(Emitter *file, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An identifier like `wish` that is free in the scope, or for NULL at file scope. It is taken. */
const char *emit_name(Emitter *file, Scope *scope, const char *wish);
/* "char *" and "text" give "char *text". */
const char *emit_declarator(Emitter *file, const char *type, const char *name);

/* An expression that takes a number below `limit` from the choices. */
const char *emit_choice(Scope *scope, guint limit);

/* Copies the input for all of a tree's calls, before any of them. Returns how many fields it cut.
 */
int emit_inputs(Scope *scope, const Call *call);

/* Declares what SUPPLY_BY_ROLE asks for, and fills that position of `values` and its partner's. */
void emit_value(Scope *scope, const Call *call, int position, const char **values);

/* A variable that holds an object, or points to one. */
typedef struct {
    const char *name;
    int pointers;
} Variable;

/*
 * Writes the call, after those that make its objects. The releases and the ends of blocks that must
 * follow are deferred. `subject` is the object for SUPPLY_SUBJECT, if the call has that.
 */
void emit_call(Scope *scope, const Call *call, Variable subject);
