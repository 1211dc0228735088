/* Stand-ins for sample files, for a library of a binary format that comes with none. */
#pragma once

#include "planner/mining/listing.h"

/*
 * An array of GBytes. Each is a signature or marker that the library compares its input with,
 * followed by small numbers, which pass for the sizes and counts of a header. Empty if it has
 * neither.
 */
GPtrArray *skeletons_make(const Samples *samples, const Api *api);
