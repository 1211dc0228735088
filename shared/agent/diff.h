/* Unified diffs. Pure. */
#pragma once

#include "base/fault.h"

/* Appends what `git apply` needs to turn `before` into `after`; nothing if they are the same.
 * NULL stands for a file that is not there. */
void diff_append(GString *patch, const char *path, const GString *before, const GString *after);

/* The number in `after` of a line of `before`, or of the line that has taken its place. */
int diff_follow_line(const GString *before, const GString *after, int line);
