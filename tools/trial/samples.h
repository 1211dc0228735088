/* For each operation, a few inputs that have a step with it and are known to run well. */
#pragma once

#include "base/fault.h"

typedef struct Samples Samples;

/* The folder of the corpus is read once, when the first are asked for. */
Samples *samples_new(const char *corpus);
void samples_free(Samples *samples);

void samples_add(Samples *samples, const char *path);

/* Their paths, which may be none. */
char *const *samples_of(Samples *samples, const char *operation);
