/* fuzz/targets.json: what is fuzzed, best first, and by which fuzzer. */
#pragma once

#include "planner/plan/existing.h"
#include "planner/plan/means.h"

#define TARGETS_FILE "targets.json"
#define TARGETS_MAX 10000

typedef struct {
    char *fuzzer; /* plain calls that share one are behind its selector */
    /* It has one of these. */
    const Sequence *call;
    const Operation *operation;
    char *source; /* of a harness that the repository has, relative to that */
    const ApiFunction *function;
} Target;

/* An empty array of Target. */
GPtrArray *targets_new(void);
void targets_add(GPtrArray *targets, const char *fuzzer, const Sequence *call, const char *source);
void targets_add_function(GPtrArray *targets, const char *fuzzer, const ApiFunction *function);
void targets_add_operation(GPtrArray *targets, const Operation *operation);

/* NULL for a harness that the repository has. */
const ApiFunction *target_function(const Target *target);

/* The first target of a fuzzer, whose name may be in any letter case; or NULL. */
const Target *targets_find_fuzzer(const GPtrArray *targets, const char *name);

/* The fuzzer that a row of targets.json asks for, or else a new one. */
char *targets_fuzzer_of(const GPtrArray *targets, const Json *row);

/* Among overloads, the one with the row's prototype, or else the first that can be fuzzed. */
MUST_CHECK const ApiFunction *targets_pick(const Means *means, const Json *row,
                                           const GPtrArray *found, GError **error);

/* A valid name for a fuzzer, made from any text, that no target has yet. */
char *targets_free_name(const GPtrArray *targets, const char *wish);

/* An array with one array of Target for each fuzzer, in the order of their best targets. */
GPtrArray *targets_by_fuzzer(const GPtrArray *targets);

Json *targets_to_json(const GPtrArray *targets, const Api *api);

/* Reads what a user may have edited. Fails with FAULT_INVALID, and names the row at fault. */
MUST_CHECK GPtrArray *targets_from_json(const Json *rows, const Means *means,
                                        const Shelves *shelves, GError **error);

/* The functions with this name, qualified or not. */
GPtrArray *targets_find(const Api *api, const char *name);

/* Of the public functions' names and `others`, which may be NULL, the nearest; NULL if none. */
const char *targets_nearest(const Api *api, const GPtrArray *others, const char *name);

/* The job's latest fuzz/targets.json. */
MUST_CHECK GPtrArray *targets_load(const Step *step, const Means *means, const Shelves *shelves,
                                   GError **error);
