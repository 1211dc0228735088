/* Runs the controls of a crash (judge/control.h) on documents of its fuzzer's corpus. */
#pragma once

#include "runner/triage/evidence.h"

/* Fills in the crash's `control`, and sets `is_cut_short` if `seconds` did not suffice. */
MUST_CHECK bool controls_run(const Step *step, Crash *crash, double seconds, GError **error);
