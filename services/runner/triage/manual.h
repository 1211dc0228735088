/* What a repository says about its library, in prose and in source. */
#pragma once

#include "base/fault.h"

/* Whether a page of the job's checkout has the identifier. The context is the Step. */
bool manual_mentions(const char *word, const void *step);

/* The first kilobyte from that line of a source file on, or NULL. */
char *manual_text_from(const char *file, int line, const void *step);
