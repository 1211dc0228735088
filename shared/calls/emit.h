/* Text, names and scopes of one generated source file. */
#pragma once

#include "apimodel/api.h"
#include "calls/source.h"

typedef struct {
    const Api *api;
    bool is_cpp;
    GStringChunk *texts;
    GHashTable *names;   /* that are taken at file scope */
    Source *support;     /* helpers and callbacks, which go before the functions that use them */
    GHashTable *helpers; /* their names, by what each is for */
    GPtrArray *headers;  /* the standard ones that it needs, the model's prelude first */
    int includes;        /* how many of the model's it needs */
    GHashTable *only_includes; /* unless NULL, the ones of those to name, counted from 1 */
} Emitter;

/* The most spans that an array of them has. */
#define MAX_SPANS 4

/* One function in that file. */
typedef struct {
    Emitter *file;
    Source *body;
    GHashTable *names; /* of its variables */
} Scope;

void emitter_open(Emitter *file, const Api *api);
void emitter_clear(Emitter *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Emitter, emitter_clear)

void emit_need_header(Emitter *file, const char *standard);

/* The #include lines for the headers that the file has come to need. */
const char *emit_includes(Emitter *file);

/* The ApiConstant of an enum's distinct values, without those that only mark its end. */
GPtrArray *emit_enumerators(const ApiEnum *enumeration);

/* Sets `name` to the helper for a purpose. True if that is new, and has yet to be written. */
bool emit_claim(Emitter *file, const char *purpose, const char *wish, const char **name);

/* Writes `text`, which defines a function named `wish`, unless it is there. Returns its name. */
const char *emit_helper(Emitter *file, const char *wish, const char *text);
/* The same for the function that makes a string of wchar_t from one of char. */
const char *emit_wide_copy(Emitter *file);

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
/* A string literal. A long one is several, with a line's break and a tab between two. */
const char *emit_literal(Emitter *file, const void *bytes, size_t size);
