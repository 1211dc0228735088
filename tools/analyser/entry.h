/* What a function asserts on entry, in terms that its caller can test. */
#pragma once

#include "apimodel/expression.h"

#include <clang-c/Index.h>

/* A condition that the body asserts, or a call that may assert more. All text is interned. */
typedef struct {
    const char *condition; /* NULL for a call */
    const char *callee;    /* its cursor_key */
    ExpressionArguments arguments;
    const char *unless; /* the function has returned by then if this holds; may be NULL */
    GPtrArray *files;   /* that declare what it names */
} Premise;

/* An array of Premise. It ends at the first statement that the arguments alone do not decide. */
GPtrArray *entry_scan(CXCursor definition);

/*
 * Fills the function's `guards`. `positions` are those of its parameters in the body with this key,
 * `bodies` has each Body by its key, and `public` is the set of the public headers.
 */
void entry_assign(ApiFunction *function, const char *key, const guint8 *positions,
                  GHashTable *bodies, GHashTable *public);
