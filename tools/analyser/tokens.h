/* Splits C and C++ into tokens with no preprocessor or parser, so it takes any text at all. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER, /* a character constant too */
    TOKEN_STRING,
    TOKEN_MARK,
} TokenKind;

typedef struct {
    const char *start; /* in the text that was split */
    int length;
    TokenKind kind;
    bool starts_line; /* in the first column */
} Token;

/* The tokens from `first` up to, and not including, `end`. */
typedef struct {
    const Token *first;
    const Token *end;
} Span;

/* An array of Token with a TOKEN_END before the first and after the last. Comments are left out. */
GArray *tokens_split(const char *text, size_t size);
/* All of such an array but its two ends. */
Span tokens_span(const GArray *tokens);

bool token_is(const Token *token, const char *text);
/* Its text, interned. */
const char *token_text(const Token *token);
/* False unless it is an integer or a plain character. */
bool token_number(const Token *token, gint64 *number);

/*
 * Fills `arguments` from the list that `open` begins, and sets `close` to its end. Returns how many
 * there are, or -1 if there are more than `capacity` or the list does not end soon.
 */
int tokens_arguments(const Token *open, Span *arguments, int capacity, const Token **close);

/* The expression within any parentheses and C casts. */
Span span_unwrap(Span span);
