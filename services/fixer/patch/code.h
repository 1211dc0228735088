/*
 * Just enough of C and C++ to add a statement to a function in its own style. It goes by the text,
 * since the fixer runs no compiler; the checks refuse whatever it gets wrong. Pure.
 *
 * Positions are offsets, and are the same in `text` and `bare`.
 */
#pragma once

#include "base/fault.h"

typedef struct {
    char *text; /* as UTF-8, with plain line endings */
    char *bare; /* with blanks for comments, directives and what is between quotes */
    int line;   /* where the line of the crash starts */
    int line_end;
    int head; /* where the declaration of the function around it starts */
    int body; /* its opening brace */
    int end;  /* its closing brace */
} Code;

/* NULL unless the line, which counts from 1, is in a function's body. */
Code *code_open(const char *source, int line);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* One match of a pattern in the bare code. Its groups are from the text, and are trimmed. */
typedef struct {
    int start;
    int end;
    char *groups[3];
} Match;

/* An array of Match, for all between two positions. */
GArray *code_find(const Code *code, int from, int to, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A pattern for exactly this expression, and no longer one. */
char *code_pattern(const char *expression);

/* The position of the bracket that closes the one at `open`, or -1. */
int code_closing(const Code *code, int open);

/* Where the operand starts that ends at a position: `a->b[i]` in `x + a->b[i]`. */
int code_operand_start(const Code *code, int end);

char *code_slice(const Code *code, int from, int to);

/*
 * The statements by which the function fails, a line each: those nearest to a position, or else
 * what its type suggests. NULL if there is no telling.
 */
char *code_error_path(const Code *code, int near);

/*
 * The text with `if (condition) action` before the statement at a position, or with the action
 * alone if `condition` is NULL. NULL if the position is not run exactly once with its statement.
 */
char *code_insert(const Code *code, int position, const char *condition, const char *action);
