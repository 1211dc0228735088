/* A job's source, whether that is a folder or a repository. */
#pragma once

#include "origin/origin.h"
#include "step/step.h"
#include "workspace/sharing.h"

/*
 * Brings the source that `step->spec` names into an empty folder. *commit is "" without Git. The
 * files that may leave the machine are added to `sharing`.
 */
MUST_CHECK bool obtain_source(const Step *step, Origin *origin, const Folder *into,
                              Sharing *sharing, char **commit, GError **error);
