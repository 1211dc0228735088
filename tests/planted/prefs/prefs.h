/* Reads lines of "name=value" under headings of "[section]", and hands each to a callback. */
#pragma once

#include <stddef.h>

#define PREFS_COMMENTS 1 /* skip what is between "{" and "}" */
#define PREFS_ESCAPES 2  /* a backslash and a digit stand for a control character */

/* The strings last until it returns. Any result but 0 ends the reading. */
typedef int (*PrefsHandler)(void *user, const char *section, const char *name, const char *value);

/* Returns the number of settings, or -1 for a malformed text. `handler` may be NULL. */
int prefs_read(const char *text, size_t length, unsigned flags, PrefsHandler handler, void *user);
