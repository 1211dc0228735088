/*
 * Downloads what a Java build needs into the work folder.
 *
 * Only Maven and Sherpa's own script run here, so Maven's repository may be kept for later jobs.
 * Each source has its own, lest one project's private artifacts reach another's build.
 */
#pragma once

#include "builder/language.h"

MUST_CHECK bool jars_fetch(const Step *step, Workshop *workshop, const Needs *needs, bool *complete,
                           Outcome *outcome, GError **error);
