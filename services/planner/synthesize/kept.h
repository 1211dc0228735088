/* The corpus and the dictionary that a repository keeps with one of its own harnesses. */
#pragma once

#include "planner/mining/samples.h"

/* An array of GBytes. */
GPtrArray *kept_corpus(const Samples *samples, const char *harness);

/* Its path, or NULL. */
const char *kept_dictionary(const Samples *samples, const char *harness);
