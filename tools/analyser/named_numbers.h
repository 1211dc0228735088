/* The integer constants that the public headers give a name: macros, enumerators and variables. */
#pragma once

#include "macros.h"

typedef struct {
    const char *word;        /* its name with no scope; interned, as is all its text */
    const char *name;        /* as a harness writes it */
    const char *enumeration; /* the base of its type if it is an enumerator, else NULL */
    bool is_scoped;          /* it does not convert to an integer */
    gint64 number;
    const char *file;
    int line;
    guint position; /* among all terms */
} NamedNumber;

typedef struct NamedNumbers NamedNumbers;

NamedNumbers *named_numbers_new(const Library *library, const Headers *headers,
                                const GPtrArray *macros);
void named_numbers_free(NamedNumbers *numbers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NamedNumbers, named_numbers_free)

/* NULL if no constant has that name. `word` must be interned. */
const NamedNumber *named_numbers_find(const NamedNumbers *numbers, const char *word);

/* A new array of those that seem to be alternatives to this one, by prefix or by place. */
GPtrArray *named_numbers_family(const NamedNumbers *numbers, const NamedNumber *term);
