/*
 * A step as it would be in a job on another revision of the source.
 *
 * A job with a base builds and runs the library at earlier commits. The code that does so for the
 * job's own source serves for those too, when it is given such a step.
 */
#pragma once

#include "step/step.h"

/* In the init step's folder. */
#define REVISION_BASE "base"
/* In that, the Git directory with the commits from the base up to the job's own. */
#define REVISION_HISTORY "history"
/* In the folder of any revision. */
#define REVISION_SOURCE "public/src"

/* Declare it as: g_auto(StepAt) at = {0}; It borrows from the step, and must not be copied. */
typedef struct {
    Step step;
    JobState state;
    char *source;
} StepAt;

/*
 * `source` is the folder of a revision, or NULL for that of the base. `library` is laid out as that
 * of a prepare step. Both are relative to the output folder.
 */
void step_at(StepAt *at, const Step *step, const char *source, const char *library);

void step_at_clear(StepAt *at);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepAt, step_at_clear)

/* REVISION_SOURCE or REVISION_HISTORY of the base. */
MUST_CHECK Folder *step_base_folder(const Step *step, const char *part, GError **error);
