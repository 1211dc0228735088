/* Finds the files that show how the library is used: its README, examples and tests. */
#pragma once

#include "library.h"

/*
 * Their paths, the most telling first, as many as can be read in a moment. Links are not followed.
 * Hand-written harnesses are never among them, so that generated ones can be measured against
 * those.
 */
GPtrArray *usage_files(const Library *library);

/* Whether the file is prose with code in it. */
bool usage_is_prose(const char *path);
