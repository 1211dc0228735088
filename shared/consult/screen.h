/* What no edit may add, because it hides a crash instead of removing it. Pure. */
#pragma once

#include "base/fault.h"

/* The objection to the change, or NULL. It has the form of LoopHost's `vet`. */
char *screen_edit(const char *path, const GString *before, const GString *after, void *unused);
