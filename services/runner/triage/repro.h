/* A finding's calls as a short program, which has been compiled and seen to crash in the same way.
 */
#pragma once

#include "runner/triage/evidence.h"

/* "repro.c" or "repro.cc". */
const char *repro_name(const Api *api);

/* Sets `text`, or leaves it NULL if there is no such program. False only if the job was cancelled.
 */
MUST_CHECK bool repro_make(const Step *step, const Crash *crash, char **text, GError **error);
