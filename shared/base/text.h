/* Small operations on text that GLib lacks. Every returned string is the caller's. */
#pragma once

#include "base/fault.h"

/* A NULL-terminated list of strings, written in place: STRINGS("git", "init"). */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* White space, for a class in a G_REGEX_RAW pattern. There \s also takes a byte of "à" or "Å". */
#define RAW_SPACE " \\t-\\r"

/* The position of `word` in a NULL-terminated list, ignoring letter case, or -1. */
int text_index(const char *const *words, const char *word);

/* Levenshtein's distance, ignoring letter case. In `one`, "*" and "?" are wildcards. */
size_t text_distance(const char *one, const char *other);

/* The word of a NULL-terminated list that `name` was likely meant to be. NULL if it is empty. */
const char *text_nearest(const char *name, const char *const *words);

/* Orders the elements of an array of strings, for qsort and g_ptr_array_sort. */
int text_compare(const void *left, const void *right);

/* The first group of the pattern's first match, or NULL. It goes by bytes, and ^ and $ by lines. */
char *text_capture(const char *text, const char *pattern);

/*
 * Makes untrusted bytes safe for a terminal, a log or a database: valid UTF-8 with no control
 * character but newline and tab, cut with an ellipsis after `max_characters`.
 */
char *text_printable(const char *bytes, gssize length, size_t max_characters);

/* The same for the last `max_bytes` of them. */
char *text_tail(const char *bytes, size_t size, size_t max_bytes);

#define TEXT_DUMP_BYTES 256

/* The first TEXT_DUMP_BYTES as lines of an offset, hexadecimal digits and ASCII. */
char *text_dump(const char *bytes, size_t size);

/* Where the text starts once its byte-order mark, if it has one, is passed. */
const char *text_after_mark(const char *text);

/* Source as UTF-8, without byte-order mark. What is not UTF-8 already is read as Latin-1. */
char *text_decode(const char *source);

/* The reverse: UTF-8 in the encoding that `source` has. NULL if that lacks one of its characters.
 */
char *text_encode_like(const char *text, const char *source);

/* The lines of a text that a person saved, without byte-order mark or line endings. */
GStrv text_lines(const char *text);

/*
 * Replaces each {{name}} in `template` from a NULL-terminated list of names and values. Values are
 * not scanned again. Escaping them for the template's language is the caller's duty.
 */
MUST_CHECK char *text_expand(const char *template, const char *const *names_and_values,
                             GError **error);

/* Replaces the user and password of every URL in the text with "***". */
char *text_mask_credentials(const char *text);

/* Reads "90", "90s", "1.5m" or "2H" as seconds. */
MUST_CHECK bool text_to_seconds(const char *text, double *seconds, GError **error);

/* "123ms" below a second, else "1.23s". */
char *text_from_seconds(double seconds);

/* ISO 8601 in UTC, such as "2026-01-31T12:00:00.250000+00:00". */
char *text_from_unix_time(double seconds);

/* 32 random hexadecimal digits. */
char *text_random_id(void);
