/* A finding's calls as a short program, which has been compiled and seen to crash in the same way.
 */
#pragma once

#include "runner/triage/evidence.h"

/* "repro.c", "repro.cc" or "Repro.java". */
const char *repro_name(const Api *api);

/* NULL if the calls cannot be printed. */
char *repro_print_native(const Crash *crash);

/* Compiles it and runs it. False with no error if that cannot be done, or not in time. */
MUST_CHECK bool repro_run_native(const Step *step, const Crash *crash, const char *text,
                                 double seconds, SandboxResult *result, GError **error);

/* Sets `text`, or leaves it NULL if there is no such program. False only if the job was cancelled.
 */
MUST_CHECK bool repro_make(const Step *step, const Crash *crash, char **text, GError **error);

/* Whether the program shows the crash at the step's revision, where its code may lie elsewhere. */
MUST_CHECK bool repro_recurs(const Step *step, const Crash *crash, const char *text, bool *crashes,
                             GError **error);
