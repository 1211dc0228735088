/* What the functions of the C and C++ standard libraries do with their arguments. */
#pragma once

#include "apimodel/api.h"

typedef struct {
    const char *names;     /* with a space before and after each */
    const char *arguments; /* a letter for each; the last stands for any further ones */
    unsigned effects;      /* ApiEffect */
    bool returns_first;    /* the result points into the first argument */
    bool fills_first;      /* the last argument counts the bytes that are written there */
} StandardCall;

/* NULL for a function that is not known. */
const StandardCall *standard_call(const char *name, const char *qualified_name);

/* For a call through a pointer of this name: libraries let users replace malloc and free. */
const StandardCall *standard_call_for_hook(const char *name);

/* The ApiUse of an argument. */
unsigned standard_call_uses(const StandardCall *known, unsigned position);
