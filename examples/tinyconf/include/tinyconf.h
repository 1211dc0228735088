/* tinyconf reads configuration files made of [sections] and key = value lines. */
#ifndef TINYCONF_H
#define TINYCONF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tinyconf tinyconf;

typedef enum {
    TINYCONF_DEFAULT = 0,
    TINYCONF_FOLD_CASE = 1,     /* store names in lower case */
    TINYCONF_NO_DUPLICATES = 2, /* refuse a key that is set twice */
} tinyconf_flags;

typedef struct {
    int line;
    const char *message;
} tinyconf_error;

/*
 * Parses `length` bytes of text, which need not be terminated. Returns NULL if they are not valid,
 * and then fills `error` unless it is NULL. Release the result with tinyconf_free.
 */
tinyconf *tinyconf_parse(const char *text, size_t length, tinyconf_flags flags,
                         tinyconf_error *error);

void tinyconf_free(tinyconf *conf);

/* The number of keys. */
size_t tinyconf_count(const tinyconf *conf);

/* The value of "section.key", or NULL. It lives as long as `conf`. */
const char *tinyconf_get(const tinyconf *conf, const char *key);

/* The value as a decimal number, or `fallback` if it is absent or something else. */
long tinyconf_get_int(const tinyconf *conf, const char *key, long fallback);

#ifdef __cplusplus
}
#endif

#endif
