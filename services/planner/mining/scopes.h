/* Reduces source code to the words that its conditions name, and the names that it mentions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A scope is a GArray of these: a function's body, a table, or what a condition guards. */
typedef struct {
    const char *text; /* a key; or else a name, which may be that of a function or a table */
    bool is_key;
    GArray *within; /* of a key, the scope that it guards; may be NULL */
    int loops;      /* around it, in its own scope */
} Mention;

typedef struct {
    GHashTable *named;    /* each function's and table's scope; namesakes share one */
    bool characters[256]; /* those that the source has as constants */
    GPtrArray *all;
    GStringChunk *texts;
} Scopes;

Scopes *scopes_new(void);
void scopes_free(Scopes *scopes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scopes, scopes_free)

/* The source is C, C++ or Java, and need not compile. */
void scopes_add(Scopes *scopes, const char *source);
