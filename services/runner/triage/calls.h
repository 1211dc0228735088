/* The calls into the library that lead to a crash. Nothing here does I/O. */
#pragma once

#include "apimodel/api.h"
#include "runner/crash/report.h"

/* With this in its environment, the candidate names each call as it makes it. */
#define CALLS_TRACE_VARIABLE "HARNESS_TRACE"
#define CALLS_TRACE_ALL "all"

typedef struct {
    char *name;                  /* of the function, or else of the operation */
    char *operation;             /* the candidate's name for it; "" in any other harness */
    const ApiFunction *function; /* NULL if the API does not list it */
    int times;                   /* in a row */
} Call;

/* An array of Call is in the order of the calls. */
GPtrArray *calls_new(void);
void calls_add(GPtrArray *calls, const char *name, const char *operation,
               const ApiFunction *function);

/* Both give such an array. `api` may be NULL. */

/* Those that the candidate has traced in `output`. `harness` is the text of its source. */
GPtrArray *calls_from_trace(const char *output, const char *harness, const Api *api);

/* Any harness shows these: the calls that allocated the memory, freed it and crashed. */
GPtrArray *calls_from_stacks(const Report *report, const Api *api);

/* The candidate's call that was under way in a stack, or NULL. */
const Call *calls_find_running(const GPtrArray *calls, const GPtrArray *stack);
