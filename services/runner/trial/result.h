/* What sherpa-trial leaves behind. The library ran beside it, so none of it is trusted. */
#pragma once

#include "runner/fuzzer.h"

/* Adds the rows that are valid and new to `constraints`, and logs them. Returns how many. */
int result_take_constraints(const Step *step, const Json *result, Json *constraints);

/* Copies each crash from `out` to the step's own folder, and lists it in the fact `crashes`. */
MUST_CHECK bool result_take_crashes(const Step *step, const Fuzzer *fuzzer, const Json *result,
                                    const Folder *out, Json *facts, GError **error);

/* Sets the facts about the fuzzing, within what is possible for a run since `began_at`. */
void result_take_figures(const Step *step, const Json *result, double began_at, Json *facts);
