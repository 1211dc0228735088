/* Learns which results of a function mean that it worked, from what its body returns. */
#pragma once

#include "apimodel/api.h"

#include <clang-c/Index.h>

/* What the return statements of one body show. */
typedef struct {
    bool has_zero;
    bool has_positive;
    bool has_negative;
    bool has_failure;   /* it returns what a function that reports an error gives it */
    bool has_data;      /* it may return something other than a constant or a callee's result */
    int by_names;       /* above 0 where constants' names say that zero is success, below if not */
    int by_guards;      /* the same, from what is returned at a null pointer or an error's label */
    ApiSuccess by_path; /* from the constant that its main path returns */
    GPtrArray *callees; /* the cursor_key of each function whose result it returns */
} Status;

/* `callees` is the caller's to release. */
Status status_scan(CXCursor definition);

/*
 * Sets the function's `success`. `key` is its cursor_key, and `statuses` has the Status of each
 * body by that.
 */
void status_assign(const Api *api, ApiFunction *function, const char *key, GHashTable *statuses);
