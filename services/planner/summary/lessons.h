/* What a job's trials have learned that a later job need not learn again. */
#pragma once

#include "workflow/state.h"

/*
 * The rows of `constraints` that correct a mistake of the harness's. One that keeps it away from a
 * crash that may be the library's is left out, so that a later job meets that again.
 */
Json *lessons_of(const JobState *state, const Json *constraints);
