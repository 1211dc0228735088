/* What no edit may add, because it hides a crash instead of removing it. Pure. */
#pragma once

#include "base/fault.h"

/* The objection to the change, or NULL. It has the form of LoopHost's `vet`. */
char *screen_edit(const char *path, const GString *before, const GString *after, void *unused);

/* Whether the pattern matches something in `after` that `before` did not have. */
bool screen_adds(const char *pattern, const GString *before, const GString *after);
