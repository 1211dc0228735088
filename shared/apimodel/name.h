/* What identifiers and comments say, for where the code itself says nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
#define WORDS(name, list) WORDS_##name,
#define PHRASE(name, pattern)
#include "apimodel/words.def"
} Words;

typedef enum {
#define WORDS(name, list)
#define PHRASE(name, pattern) PHRASE_##name,
#include "apimodel/words.def"
} Phrase;

/* The name without its namespaces or package, and its class. It points into `name`, and keeps a
 * template's arguments. */
const char *name_unqualified(const char *name);

/* A record's name without the keyword "struct". It points into `name`. */
const char *name_untagged(const char *name);

/* Appends `wish` with one "_" for each run of signs, until the identifier has `max_bytes`. */
void name_append_plain(GString *identifier, const char *wish, size_t max_bytes);

/* Whether `name` is the qualified name, with or without some of what qualifies it. */
bool name_is(const char *qualified, const char *name);

/* Whether one of the name's words is in the list. Words end at anything but a letter, and where
 * camel case has a hump. */
bool name_has(const char *name, Words words);

/* The same for the name's last word only. */
bool name_ends(const char *name, Words words);

/* How many characters two names share at their start. */
int name_affinity(const char *one, const char *other);

/* How many of one name's words the other has too. */
int name_shared_words(const char *one, const char *other);

/* The higher, the more alike: by name_affinity, and then by name_shared_words. */
int name_kinship(const char *one, const char *other);

bool comment_says(const char *comment, Phrase phrase);
