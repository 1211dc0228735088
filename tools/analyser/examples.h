/* Learns from the code that uses the library: what it calls, with what, and in which order. */
#pragma once

#include "values.h"

/* Sets each function's `examples` and `after`, and counts the constants that it is given. */
void examples_mine(const Library *library, const NamedNumbers *numbers, Api *api, Values *values);
