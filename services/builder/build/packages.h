/* The system packages that a build needs. They are unpacked for it, and never installed. */
#pragma once

#include "step/step.h"

#define PACKAGES_TIMEOUT_SEC 600

/* The recipe's, and those that the user added to fuzz/system_packages.txt. A JSON array. */
MUST_CHECK Json *packages_wanted(const Step *step, const Json *recipe, GError **error);

/*
 * Downloads them, with what they need and the sandbox lacks, into sysroot/ of the work folder. The
 * sandbox that does it has a network and none of the repository. Trouble there only gives a warning
 * and clears *complete, since the build may do without.
 */
MUST_CHECK bool packages_fetch(const Step *step, const Json *names, const Folder *work,
                               double timeout_sec, bool *complete, GError **error);

/* Gives the recipe the real names of the packages that were fetched into `work` by a guess. */
void packages_correct(Json *recipe, const Folder *work);
