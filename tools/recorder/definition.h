/* Whose a compiled function is, and which of the API's it is, by its debug information. */
#pragma once

#include "apimodel/api.h"

typedef struct {
    const char *name;  /* unqualified, with a template's arguments */
    const char *scope; /* its class, or "" */
    const char *file;  /* relative to the root if it is under that, and else absolute */
    int line;
    int arity;
    bool is_static; /* it has no linkage */
} Definition;

typedef enum {
    SIDE_CLIENT,
    SIDE_LIBRARY,
    SIDE_SYSTEM, /* a template of the standard library, say, which either side may call */
} Side;

typedef struct Definitions Definitions;

/* It borrows the Api. */
Definitions *definitions_new(const Api *api);
void definitions_free(Definitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definitions, definitions_free)

Side definitions_side(const Definitions *definitions, const Definition *definition, Side of_module);

/* The position of the public function, or else of a macro that wraps it; or -1. */
int definitions_find(const Definitions *definitions, const Definition *definition);
