/* A Git repository with its submodules, from whichever of its addresses answers. */
#pragma once

#include "checkout/checkout.h"

/*
 * Checks the revision out into an empty folder. A submodule that cannot or
 * may not be fetched only gives a warning, since many hold nothing that the build needs.
 */
MUST_CHECK bool fetch_repository(const Step *step, Origin *origin, Revision revision,
                                 const Folder *into, char **commit, GError **error);
