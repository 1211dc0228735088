/* Tells what a library exposes to its callers from what it keeps to itself. */
#pragma once

#include <clang-c/Index.h>
#include <stdbool.h>

bool visibility_is_private_name(const char *name);

/* Whether the language lets a caller use it. */
bool visibility_is_allowed(CXCursor cursor);

/* Whether a caller may use it, and by its name is meant to. */
bool visibility_is_public(CXCursor cursor);

/* Whether it is a public namespace or class, and no template. */
bool visibility_is_open_scope(CXCursor cursor);

/* Whether a harness calls a function of this name. Of operators, it calls only a few. */
bool visibility_is_callable_name(const char *name);
