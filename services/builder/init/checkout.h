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

/*
 * Checks out a branch, tag or commit, or the default branch for "", into an empty folder, following
 * redirects that the policy admits. A failure is FAULT_SOURCE if another address might do better,
 * and FAULT_INVALID if the request itself is wrong.
 */
MUST_CHECK Checkout *checkout_make(const Step *step, const Origin *origin, const char *ref,
                                   const Folder *into, GError **error);

void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)
