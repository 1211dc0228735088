/* What a job takes in besides the repository: harnesses, and inputs to start from. */
#pragma once

#include "step/step.h"

/* Copies a folder's sources, headers, dictionaries and options to fuzz/imported/, and counts them.
 */
MUST_CHECK bool imports_take_harnesses(const Step *step, const Folder *from, int *files,
                                       GError **error);

/* Copies the folders of --harness-dir and --corpus, so that no later step reads the user's own. */
MUST_CHECK bool imports_take_given(const Step *step, GError **error);
