/* The macros that a harness has once it has included the public headers. */
#pragma once

#include "headers.h"
#include "tokens.h"

typedef struct {
    const char *name; /* interned, as is `file` */
    const char *file;
    int line;
    bool is_function_like;
    GArray *tokens; /* of its definition, from its name on; they point into the headers' unit */
} Macro;

/* An array of Macro, in the order of definition. It must not outlive the headers. */
GPtrArray *macros_collect(const Headers *headers);

/* A macro that does nothing but call a function. */
typedef struct {
    const char *callee;
    int callee_arity;
    int arity;
    const char *names[API_MAX_PARAMETERS]; /* of its parameters */
    int positions[API_MAX_PARAMETERS];     /* at which the callee gets each */
    bool adds_check; /* it passes a version or a size, which no caller is meant to write out */
} Wrapper;

/* False unless the macro is one call that is given each of its parameters as a whole argument. */
bool macro_as_wrapper(const Macro *macro, Wrapper *wrapper);
