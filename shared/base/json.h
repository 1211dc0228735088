/*
 * The only door to cJSON, which is lenient in ways that lose data.
 *
 * Parsing is strict. Readers accept NULL and values of another type, and then give an empty
 * result, so a chain of look-ups needs no checks; validate untrusted documents before relying on
 * that. Writers replace an existing key and spell invalid UTF-8, so whatever is built here can be
 * printed and stored.
 */
#pragma once

#include "base/fault.h"

#include <cjson/cJSON.h>

#define JSON_MAX_DEPTH 64

typedef cJSON Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, cJSON_Delete)

/* Visits the items of an array or the members of an object; a member's name is json_key(item). */
#define json_each(item, parent) \
    for (Json * (item) = json_first(parent); (item); (item) = (item)->next)

/*
 * Parses `length` bytes, or a terminated string if it is -1. Skips a byte-order mark. Refuses
 * invalid UTF-8, NUL characters, duplicate keys, trailing text and nesting past JSON_MAX_DEPTH.
 */
MUST_CHECK Json *json_parse(const char *text, gssize length, GError **error);
/* The same for a file, in which Python may have written names that are not UTF-8. See filename.h.
 */
MUST_CHECK Json *json_parse_file(const char *text, size_t size, GError **error);
/* Turns spelled names back into bytes, all through a value that will not be printed again. */
void json_unspell(Json *value);

char *json_print(const Json *value);
/* Indented, with a final newline: for files that people read and edit. */
char *json_print_pretty(const Json *value);

Json *json_object(void);
Json *json_array(void);
Json *json_string(const char *text); /* null for NULL */
Json *json_number(double number);
Json *json_bool(bool flag);
Json *json_null(void);
Json *json_from_strv(char *const *strings);
Json *json_copy(const Json *value); /* NULL for NULL */
void json_free(Json *value);

/* Readers. What they return belongs to the document. */
Json *json_get(const Json *object, const char *key); /* NULL if absent or null */
Json *json_first(const Json *parent);
const char *json_key(const Json *member);
int json_length(const Json *parent);
const char *json_text(const Json *value); /* "" unless it is a string */
const char *json_get_text(const Json *object, const char *key);
double json_get_number(const Json *object, const char *key);
int json_get_int(const Json *object, const char *key);
bool json_get_bool(const Json *object, const char *key);
/* Whether the member is there and null, which json_get does not tell from absent. */
bool json_has_null(const Json *object, const char *key);
bool json_equal(const Json *one, const Json *other); /* false if either is NULL */
bool json_has_text(const Json *array, const char *text);
/* A new vector of the array's strings. */
GStrv json_to_strv(const Json *array);

bool json_is_object(const Json *value);
bool json_is_array(const Json *value);
bool json_is_string(const Json *value);
bool json_is_number(const Json *value);
bool json_is_bool(const Json *value);

/* Writers. json_set and json_append take `value` over (NULL stands for null) and return it. */
Json *json_set(Json *object, const char *key, Json *value);
Json *json_append(Json *array, Json *value);
void json_set_text(Json *object, const char *key, const char *text); /* null for NULL */
void json_set_number(Json *object, const char *key, double number);
void json_set_bool(Json *object, const char *key, bool flag);
void json_add_number(Json *object, const char *key, double increase);
void json_remove(Json *object, const char *key);
/* Takes an item out of its array or object, and gives it to the caller. */
Json *json_detach(Json *parent, Json *item);
/* Copies every member of `from` into `object`. */
void json_update(Json *object, const Json *from);
/* The member, created empty if it is absent. */
Json *json_ensure_object(Json *object, const char *key);
Json *json_ensure_array(Json *object, const char *key);
