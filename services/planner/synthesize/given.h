/* The inputs of --corpus. */
#pragma once

#include "step/step.h"

/*
 * Adds them to the corpus of each of the recipe's fuzzers. One that has a folder of its name among
 * them gets that and the loose files; any other gets everything. Doing it again adds nothing.
 */
MUST_CHECK bool given_seed(const Step *step, const Json *recipe, GError **error);
