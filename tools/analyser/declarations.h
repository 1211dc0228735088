/* Lists the functions that the public headers declare and that a harness can link. */
#pragma once

#include "constant.h"
#include "instances.h"
#include "macros.h"

/* What ties one of the model's functions to its body. */
typedef struct {
    ApiFunction *function;
    const char *key;                      /* the cursor_key of the body */
    guint8 positions[API_MAX_PARAMETERS]; /* of each parameter there; a macro's may differ */
    GArray *defaults;                     /* ConstantArgument, by the function's own positions */
} Declared;

/*
 * Adds them to the model, without roles or anything else that their bodies tell. Returns a Declared
 * for each, in the same order.
 */
GPtrArray *declarations_collect(const Library *library, const Headers *headers,
                                const GPtrArray *macros, const Instances *instances, Api *api);
