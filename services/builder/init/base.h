/* The source as it was before the change that a job with a base is about. */
#pragma once

#include "origin/origin.h"
#include "step/step.h"

/*
 * Fetches it as step/revision.h lays it out, and sets the fact FACT_BASE. `checkout` is the job's
 * own source, which is at the commit `tip`. It does nothing for a job with no base.
 */
MUST_CHECK bool base_fetch(const Step *step, Origin *origin, const Folder *checkout,
                           const char *tip, Json *facts, GError **error);
