/* The inputs of --corpus. */
#pragma once

#include "planner/synthesize/synthesis.h"

/*
 * Adds them to the corpus of each of the recipe's fuzzers. One that has a folder of its name among
 * them gets that and the loose files; any other gets everything. Doing it again adds nothing.
 *
 * The operations harness gets inputs of version 0.1 in today's format, and any other fuzzer as they
 * are.
 */
MUST_CHECK bool given_seed(const Synthesis *synthesis, GError **error);
