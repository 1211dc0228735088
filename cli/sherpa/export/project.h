/* The files of an export, in the plainest form that has been seen to build. */
#pragma once

#include "sherpa/export/integration.h"
#include "sherpa/export/selection.h"
#include "sherpa/workbench.h"

typedef struct {
    const Folder *job;
    const Json *summary;
    const Selection *selection;
    Json *recipe;       /* it becomes the one that is exported */
    const char *holder; /* of the copyright, or NULL */
    int seconds;        /* for which each fuzzer is tried; 0 tries nothing */
    Integration integration;
} Project;

/*
 * Writes them into the bench's `given`. Returns {runs, failure, is_plain}: the rows of
 * embedded/rehearse.py, or else why the project did not build, if it was tried.
 */
MUST_CHECK Json *project_write(Project *project, Workbench *bench, GError **error);
