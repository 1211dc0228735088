/* Finds the public headers, and an order in which a harness can include them. */
#pragma once

#include "apimodel/api.h"
#include "library.h"

typedef struct {
    CXTranslationUnit unit; /* includes all that compile; NULL if libclang gave up */
    /* From a public header's real path to how many of the Api's includes it takes to get it. */
    GHashTable *public;
} Headers;

/* Fills the model's prelude and includes, and adds a problem for each header that is left out. */
Headers headers_parse(const Library *library, CXIndex index, Api *api);

void headers_clear(Headers *headers);
