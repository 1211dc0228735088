/* Makes a crashing input small. */
#pragma once

#include "runner/fuzzer.h"

/*
 * The shortest input that it finds within `seconds` to crash as this one does, which may be a copy
 * of it. Only a replay can confirm that, since many inputs share a process here.
 */
MUST_CHECK GString *shrink_input(const Step *step, const Fuzzer *fuzzer, const GString *input,
                                 double seconds, GError **error);

/* The same for a list of inputs, which it gives as text. Each try has a process of its own. */
MUST_CHECK GString *shrink_sequence(const Step *step, const Fuzzer *fuzzer, const GArray *sequence,
                                    double seconds, GError **error);
