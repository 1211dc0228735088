/* The fenced blocks of a Markdown text, in which READMEs and specifications give examples. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both parts point into the text. */
typedef struct {
    const char *language; /* the rest of the opening line; may be empty */
    size_t language_length;
    const char *body;
    size_t body_length;
} Fence;

/*
 * Finds the next closed block from `*text` on, and moves `*text` past it. A body ends early at a
 * line of one dot, which in an executable specification comes before the expected output.
 */
bool fences_next(const char **text, Fence *fence);
