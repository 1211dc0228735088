/* How a job's state takes in a step or an edit. Nothing here starts a step, or does I/O. */
#pragma once

#include "workflow/situation.h"

void checkpoint_record(const Situation *job, const FinishedStep *step);

/* Remembers a step that will not finish, so that a resume can start it again. */
void checkpoint_interrupt(JobState *state, Node node, const Json *input);

/* Takes the user's versions of these sources from `folder`, and notes the steps that they undo. */
void checkpoint_take_edits(JobState *state, const char *folder, char *const *names);
