/* One line of a sanitizer's stack trace, and whose code it names. */
#pragma once

#include "crash/body.h"

/* Each operation of the operations harness is a function with this before its name. */
#define FRAME_OPERATION_PREFIX "call_"

typedef enum {
    OWNER_SYSTEM, /* libc, the C++ library, the sanitizer, libFuzzer, or code with no symbols */
    OWNER_HARNESS,
    OWNER_LIBRARY,
} Owner;

typedef struct {
    Owner owner;
    char *function; /* without parameters and template arguments; "" if unknown */
    /* Relative to the checkout, so a generated harness is in "../fuzz/". "" if unknown. */
    char *file;
    int line, column; /* 0 if unknown */

    /* Only triage reads the source, and fills these in. */
    GStrv excerpt;   /* the printable lines around `line`, or NULL */
    int first_line;  /* of the excerpt */
    bool only_fails; /* its function is a few lines that end with this one */
    Body *body;      /* NULL unless it is among the library's innermost, and can be read */
} Frame;

/*
 * Reads "#1 0x55d0 in parse /work/src/a.c:12:5", or returns NULL for any other line. `harness` is
 * the harness's source, relative to fuzz/: a repository's own lies among the library's files.
 */
Frame *frame_parse(const char *line, const char *harness);

/* The same for "\tat a.B.parse(/work/src/a/B.java:12)". build.py gives classes their whole paths.
 */
Frame *frame_parse_java(const char *line, const char *harness);

/* "int ns::Box<char>::at(int) const" is "ns::Box::at", so that all its instances are one. */
char *frame_plain_name(const char *symbol);

/* The text of its own line, or "". */
const char *frame_code(const Frame *frame);

/* A line is known by its text without spaces, which outlasts a change of indentation. */
void frame_append_code(GString *text, const char *code);

void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* A stack is a GPtrArray of frames, innermost first. */
GPtrArray *stack_new(void);

/* These give NULL if there is no such frame. */
const Frame *stack_innermost(const GPtrArray *stack, Owner owner);
const Frame *stack_outermost(const GPtrArray *stack, Owner owner);

/* Whose code is innermost, not counting the system's. OWNER_SYSTEM if there is no other. */
Owner stack_actor(const GPtrArray *stack);

/* The operations harness's operation that is under way, or NULL. */
const char *stack_operation(const GPtrArray *stack);

/* How many frames there are without the fuzzer's own, which end every stack. */
guint stack_telling_length(const GPtrArray *stack);
