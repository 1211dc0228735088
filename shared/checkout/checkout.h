/* One revision from one address. */
#pragma once

#include "origin/origin.h"
#include "step/step.h"

typedef struct {
    char *path;
    char *url; /* as the repository wrote it */
    char *commit;
} Submodule;

typedef struct {
    char *commit;
    GPtrArray *submodules; /* of Submodule; their folders are empty */
} Checkout;

typedef struct {
    const char *ref; /* a branch, a tag or a commit, or "" for the default branch */
    /* With these it is where the commit `tip` has left `ref`, and the history comes with it. */
    const char *tip;
    const Folder *tip_files; /* whose submodules stand in for those that cannot be fetched */
} Revision;

/*
 * Checks it out into an empty folder, following redirects that the policy admits. A failure is
 * FAULT_SOURCE if another address might do better, and FAULT_INVALID if the request itself is
 * wrong.
 */
MUST_CHECK Checkout *checkout_make(const Step *step, const Origin *origin, Revision revision,
                                   const Folder *into, GError **error);

void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)
