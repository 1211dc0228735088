/*
 * Splits C, C++ and Java into tokens, for finding constants in code that need not compile. It runs
 * no preprocessor, and accepts any bytes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING, /* one literal, or several that are adjacent or added up */
    TOKEN_CHARACTER,
    TOKEN_SIGN, /* one character, or an operator of two */
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *start; /* in the source */
    size_t length;
    guint64 number; /* of TOKEN_NUMBER */
} Token;

/* Declare it as: g_auto(Lexer) lexer = lexer_start(source); */
typedef struct {
    const char *at, *end;
    GString *value; /* the bytes that the latest string or character constant stands for */
} Lexer;

/* `source` is read up to its first NUL, and must outlive the lexer and its tokens. */
Lexer lexer_start(const char *source);
void lexer_clear(Lexer *lexer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lexer, lexer_clear)

/* Passes over comments and #include lines. */
Token lexer_next(Lexer *lexer);

bool token_is(Token token, const char *text);

/* Appends the bytes that `length` characters with C's escapes stand for. */
void lexer_unescape(GString *bytes, const char *text, size_t length);
