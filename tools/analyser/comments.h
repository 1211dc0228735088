/* Which comment of a header describes a declaration. */
#pragma once

#include <clang-c/Index.h>

/* The comment as written, with its markers, or "". It is interned. */
const char *comments_find(CXCursor declaration);
