/*
 * Writes source that makes the compiler instantiate a library's public templates.
 *
 * libclang shows no members of a class template's instance, but it does show what a
 * using-declaration brings in, so a struct derives from each alias and names its methods. A
 * function template is called with the types that a harness can supply, each call on a line of its
 * own.
 */
#pragma once

#include "headers.h"

/* The names of the structs and of the functions that hold the calls start with this. */
#define PROBE_PREFIX "sherpa_probe_"
/* The class that converts to any argument whose type cannot be spelled. */
#define PROBE_STAND_IN "SherpaAny"

/* Its text is interned. */
typedef struct {
    const char *name;
    const char *spelling; /* of the class that it stands for */
} Alias;

/*
 * The source, or NULL if there is nothing to instantiate. Adds each Alias to `aliases`. Adds to
 * `arguments`, for each line from the first on, what its call has between the name and the "(".
 */
char *probe_write(const Headers *headers, const Api *api, GArray *aliases, GPtrArray *arguments);
