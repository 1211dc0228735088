/* The ways to call a library. */
#pragma once

#include "planner/java/members.h"
#include "planner/plain/usage.h"
#include "step/step.h"

typedef struct LanguageTraits LanguageTraits;

typedef struct {
    Api *api;
    const LanguageTraits *traits;
    Recording *recording; /* of nothing, until the job has one */
    /* In C and C++. */
    Catalog *catalog;
    Repertoire *repertoire;
    GHashTable *sequences; /* by function, for those that a plain harness can give the input */
    GPtrArray *usages;     /* Sequence: the main ways in which the recorded programs call it */
    /* In Java. */
    Members *members;

    Json *excluded; /* the names of the functions that `api` lacks by the repository's wish */
} Means;

/* Takes the model over. `recording` is the text of one, or NULL. */
Means means_of(Api *api, const char *recording);

/* From the job's latest fuzz/api.json. A function that is named as a target is never excluded. */
MUST_CHECK bool means_load(const Step *step, Means *means, GError **error);

/* Whether a pattern of exclude.functions names the function. It may leave out what qualifies it. */
bool means_pattern_fits(const char *pattern, const char *name);

void means_clear(Means *means);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Means, means_clear)

/* Why no harness can give the function input: a clause that starts with "it". NULL if one can. */
char *means_excuse(const Means *means, const ApiFunction *function);
