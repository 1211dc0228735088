/* Counts the lines of a text that arrives in pieces. */
#pragma once

#include <stddef.h>

typedef struct Lines Lines;

/* The caller releases it with lines_free. */
Lines *lines_new(void);
void lines_free(Lines *lines);

/* Takes the next piece. Returns 0, or -1 if a line is too long. */
int lines_feed(Lines *lines, const char *data, size_t size);

/* Ends the text and returns its number of lines. Another text may then be fed. */
size_t lines_finish(Lines *lines);

/* Forgets the text so far. It may be called at any time. */
void lines_reset(Lines *lines);
