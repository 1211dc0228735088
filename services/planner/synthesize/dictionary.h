/* A libFuzzer dictionary of the strings, keywords and magic numbers in a library's source. */
#pragma once

#include "planner/mining/samples.h"

/* The file's text, or NULL if nothing looks like a part of an input. */
char *dictionary_write(const Samples *samples, const Api *api);
