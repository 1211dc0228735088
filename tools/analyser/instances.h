/* The functions that a library's public templates give for concrete types. */
#pragma once

#include "probe.h"

typedef struct {
    CXCursor cursor;
    const char *arguments; /* what a call has after the name, such as "<int>"; may be empty */
} Instance;

typedef struct {
    CXTranslationUnit unit; /* that the cursors belong to, or NULL */
    GArray *functions;      /* Instance */
    GArray *aliases;        /* Alias */
} Instances;

/* Parses the headers once more if they have such templates. A call that fails is left out. */
Instances instances_find(const Library *library, CXIndex index, const Headers *headers,
                         const Api *api);

void instances_clear(Instances *instances);
