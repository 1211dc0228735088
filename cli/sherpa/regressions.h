/* Keeps the programs of fixed findings as tests in a checkout's own test runner. */
#pragma once

#include "sherpa/workbench.h"

/* The bench has built that checkout, and its `given` is the job's findings/. */
MUST_CHECK bool regressions_add(Workbench *bench, const Folder *job, const Json *fixed,
                                const Folder *checkout, GError **error);
