/* Finds the structs of its caller's that a function fills, field by field. */
#pragma once

#include <clang-c/Index.h>
#include <stdbool.h>

/* Whether the body assigns at least half of the fields that `parameter` points to, before any use.
 */
bool filling_sets_most(CXCursor definition, CXCursor parameter);
