/* The numbers and strings that source code spells out. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

/* Its text is interned. */
typedef struct {
    const char *text; /* of a string, with C's escapes; NULL for a number */
    const char *name; /* the identifier that it starts with, which may be its name; or NULL */
    gint64 number;
} Constant;

typedef struct {
    const char *callee; /* its cursor_key */
    guint position;
    Constant constant;
} ConstantArgument;

/* False unless the expression is an integer constant or a string literal. */
bool constant_of(CXCursor expression, Constant *constant);
