/* The prose that a repository has about its library. */
#pragma once

#include "base/fault.h"

/* Whether a page of the job's checkout has the identifier. The context is the Step. */
bool manual_mentions(const char *word, const void *step);
