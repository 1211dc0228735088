/* --baseline and --suppressions: the user's files, as fields of a job's request. */
#pragma once

#include "base/json.h"

/* Sets `baseline` and `suppressions` of the job. Either path may be NULL. */
MUST_CHECK bool accepted_read(const char *baseline, const char *suppressions, Json *job,
                              GError **error);

/* The suppressions in a file of the user's, with `problems` as in suppressions_scan. */
Json *accepted_suppressions(const char *path, Json *problems);
