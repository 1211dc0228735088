/* Concludes what a caller must do beyond giving each parameter its role's due. */
#pragma once

#include "declarations.h"

typedef struct {
    GHashTable *headers; /* the set of the public ones' interned paths */
    GHashTable *macros;  /* and of their macros' names */
} Public;

/* They outlive the headers' unit. */
Public public_of(const Headers *headers, const GPtrArray *macros);
void public_clear(Public *public);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Public, public_clear)

/*
 * Sets each function's guards, and of its parameters which are constants, optional, fatal or
 * filled. `bodies` has each solved Body by its key. Roles must have been assigned.
 */
void demands_assign(const GPtrArray *declared, GHashTable *bodies, Public public);
