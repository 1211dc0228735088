/* A local folder as its owner sees it, uncommitted work included. The folder is only read. */
#pragma once

#include "step/step.h"

/*
 * Copies all but version control's own files, Sherpa's output, and what Git ignores or a build left
 * behind. A file that Git tracks is kept. *commit is "" without Git.
 */
MUST_CHECK bool worktree_copy(const Step *step, const Folder *top, const Folder *into,
                              char **commit, GError **error);
