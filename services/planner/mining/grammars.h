/* The keywords in the input of scanner, parser and hash generators. */
#pragma once

#include "planner/mining/listing.h"

/* An array of GString, which may repeat. */
GPtrArray *grammars_gather(const Samples *samples);
