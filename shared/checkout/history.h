/* Where a change began, in a repository's history. */
#pragma once

#include "checkout/git.h"

/*
 * Fetches the history, and returns the last commit that `base` and the commit `tip` have in common.
 * `base` may be an expression such as HEAD~1, in which HEAD is the tip. If there is no such commit,
 * it fails with FAULT_INVALID and the remedy.
 */
MUST_CHECK char *history_find_fork(Git *git, const Origin *origin, const char *base,
                                   const char *tip, GError **error);
