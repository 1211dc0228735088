/* What identifiers and comments say, for where the code itself says nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The name without its namespaces or package, and its class. It points into `name`, and keeps a
 * template's arguments. */
const char *name_unqualified(const char *name);

/* A record's name without the keyword "struct". It points into `name`. */
const char *name_untagged(const char *name);

/* Appends `wish` with one "_" for each run of signs, until the identifier has `max_bytes`. */
void name_append_plain(GString *identifier, const char *wish, size_t max_bytes);

/* Whether `name` is the qualified name, with or without some of what qualifies it. */
bool name_is(const char *qualified, const char *name);

/*
 * Whether one of the name's words is in a list of lower-case words with spaces between them. Words
 * end at anything but a letter and where camel case has a hump. In the list, "*len" stands for any
 * word that ends so, and "alloc*" for any that starts so.
 */
bool name_has(const char *name, const char *words);

/* The same for the name's last word only. */
bool name_ends(const char *name, const char *words);

/* How many characters two names share at their start. */
int name_affinity(const char *one, const char *other);

/* Whether a regular expression matches anywhere in a comment, in any letter case. */
bool comment_says(const char *comment, const char *pattern);
