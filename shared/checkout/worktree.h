/* A local folder as its owner sees it, uncommitted work included. The folder is only read. */
#pragma once

#include "step/step.h"
#include "workspace/sharing.h"

/*
 * Copies all but version control's own files, Sherpa's output, and what Git ignores or a build left
 * behind. A file that Git tracks is kept. *commit is "" without Git. The files that may leave the
 * machine are added to `sharing`.
 */
MUST_CHECK bool worktree_copy(const Step *step, const Folder *top, const Folder *into,
                              Sharing *sharing, char **commit, GError **error);
