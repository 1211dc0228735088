/* What a model is told when a check fails: the more often it meets one failure, the more. */
#pragma once

#include "agent/browse.h"
#include "agent/failure.h"

typedef enum {
    FEEDBACK_BRIEF,
    FEEDBACK_DETAILED,
    FEEDBACK_REDIRECT,
    FEEDBACK_STALLED,
} FeedbackLevel;

const char *feedback_level_name(FeedbackLevel level);

/*
 * Counts a failure in `seen`, an object, after `edits` edits in all. It is STALLED only if the
 * model has been told to take another approach, and has edited since. Pure.
 */
FeedbackLevel feedback_climb(Json *seen, const char *fingerprint, int edits);

/* The evidence for a level. `output` is redacted. */
char *feedback_evidence(const Browser *browser, FeedbackLevel level, const Failure *failure,
                        const char *output);

/* One line that tells an edit from others. */
char *feedback_describe_edit(const Json *edit, const char *key);
