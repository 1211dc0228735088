/* Runs a project's checks: as the user, or in Sherpa's sandbox on a copy of the workspace. */
#pragma once

#include "safefix/project.h"

/*
 * The row that loop_take_checks wants. A check that cannot start has failed, and is no error; only
 * a request to stop is. No process of its group outlives it.
 */
MUST_CHECK Json *check_run(const Project *project, const Json *check, double max_sec,
                           const Stop *stop, GError **error);
