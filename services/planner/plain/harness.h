#pragma once

#include "planner/plain/sequence.h"

/* The plans of a plain harness for an array of Sequence, as calls/plain.h reads them. */
char *harness_plan(const Repertoire *repertoire, const GPtrArray *sequences);

/* A recording may lack a value that it takes. */
bool harness_can_print(const Repertoire *repertoire, const Sequence *sequence);
