/* Writes a slice in the format of a trace, which shared/calls/trace.c reads. */
#pragma once

#include "recorder/slice.h"

#define MAX_PRINTED_BYTES 4096 /* of one value */

/* Adds to `stored` a reference to each GBytes that the text names by documents_name. */
char *slice_print(const Slice *slice, GPtrArray *stored);
