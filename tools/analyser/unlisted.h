/* Finds the public headers that a build forgets to install. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Whether the header lies beside an installed one, includes no header of the library's but
 * installed ones, and starts each function with a macro by which those export theirs. All are real
 * paths.
 */
bool unlisted_is_public(const char *path, const GPtrArray *installed);
