/* How a call hands out text or bytes, so that a plan can keep them. */
#pragma once

#include "calls/emit.h"

/* The position of a function's result, and that of nothing. */
#define OUTPUT_RESULT (API_MAX_PARAMETERS + 1)
#define OUTPUT_NOWHERE (-1)
/* Of a buffer that is given to be filled. No more is kept of any output. */
#define OUTPUT_ROOM 131072

typedef enum {
    OUTPUT_NONE,
    OUTPUT_MEMORY,    /* a pointer that is returned or set, or the caller's buffer */
    OUTPUT_CONTAINER, /* a C++ string, vector or view */
    OUTPUT_STREAM,    /* of C++ */
    OUTPUT_FILE,
    OUTPUT_FIELDS, /* a struct with a pointer to bytes and their number */
} OutputForm;

typedef struct {
    OutputForm form;
    int length; /* of memory: where the call tells it, or OUTPUT_NOWHERE if a NUL ends it */
    ApiSpan fields;
} Output;

/* What the function may write to the parameter at this position, or return. */
Output output_at(const Api *api, const ApiFunction *function, int position);

static inline bool output_is_terminated(Output output)
{
    return output.form == OUTPUT_MEMORY && output.length == OUTPUT_NOWHERE;
}

/* Whether a number of this type is a size, and so no status. */
bool output_is_size(const ApiType *type);

/* The name of the HarnessBytes * in which a plan keeps its output. Ask before any scope opens. */
const char *output_variable(Emitter *file);
