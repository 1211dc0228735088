/*
 * The function that a frame is in, as a list of statements.
 *
 * It is read from the text alone, so one reader serves C, C++ and Java, and macros stay unexpanded.
 */
#pragma once

#include "base/fault.h"

#define BODY_NO_GUARD (-1)

typedef struct {
    /*
     * ASCII, with no comment, no leading `return` or `else`, no semicolon, and spaces only between
     * words. A literal holds only letters and digits.
     */
    char *text;
    bool is_branch;  /* the head of an `if` or a loop, an `else`, or a label */
    int guard;       /* the index of the innermost branch that it is under */
    bool is_on_line; /* of the frame */
} Statement;

typedef struct {
    GStrv parameters;
    GArray *statements;
    int at;     /* the index of the frame's own */
    char *lead; /* the part of that before the frame's column; NULL if it has none */
} Body;

/* `name` is unqualified, and `column` may be 0. NULL if no function of that name has the line. */
Body *body_read(char *const *lines, const char *name, int line, int column);

void body_free(Body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_free)

const Statement *body_statement(const Body *body, int index);

/* The text of a statement's guard, or "". */
const char *body_guard(const Body *body, int index);
