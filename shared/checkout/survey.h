/* What Git makes of the files in a user's working tree. */
#pragma once

#include "step/step.h"

typedef struct {
    char *commit;        /* "" if there is none */
    bool has_git;        /* its own, or that of a checkout above which tracks some of it */
    GHashTable *tracked; /* sets of paths */
    GHashTable *ignored; /* by the rules alone, whether tracked or not */
} Survey;

/*
 * `paths` are relative to `top`, and those of folders end in a slash. The survey is empty if `top`
 * has no Git, and also, with a warning, if Git cannot read it. Within a checkout's subfolder it has
 * only `tracked`.
 */
MUST_CHECK Survey *survey_take(const Step *step, const Folder *top, const GPtrArray *paths,
                               GError **error);

void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
