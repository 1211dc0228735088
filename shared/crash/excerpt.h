/* Puts the source beside the frames of a report. */
#pragma once

#include "crash/report.h"
#include "step/step.h"

/* The text of a file that a frame names, or NULL if it cannot be had. */
typedef char *SourceReader(const char *file, const void *context);

/* Reads the files of the job that a Step, the context, belongs to. */
SourceReader excerpt_read_job_source;

/* Fills in `excerpt`, `first_line`, `only_fails` and `body` of the frames that lack them. */
void excerpt_attach(Report *report, SourceReader *read_source, const void *context);
