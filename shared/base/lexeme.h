/* Where the words, numbers, literals and comments of C, C++ and Java end. It takes any bytes. */
#pragma once

#include <stdbool.h>

typedef enum {
    LEXEME_BLANK, /* one character of white space, or a backslash */
    LEXEME_COMMENT,
    LEXEME_NAME,
    LEXEME_NUMBER,
    LEXEME_QUOTED, /* a string or a character, without any prefix */
    LEXEME_SIGN,   /* one character, or an operator of two */
} LexemeKind;

typedef struct {
    LexemeKind kind;
    const char *end;
    bool is_open; /* a quote that its line ends before it is closed */
} Lexeme;

/* The one that starts at `at`, which is before `end`. */
Lexeme lexeme_at(const char *at, const char *end);

/*
 * Leaves nothing that could pass for code and is none, with every byte in its place. Comments and
 * directives become spaces, and each byte between quotes becomes what `disguise` gives for it.
 */
void lexeme_bare(char *code, char (*disguise)(char));
