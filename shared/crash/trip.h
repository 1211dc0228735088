/*
 * A round trip that fails. No library code is running by then, so the harness says before it ends:
 *
 *     round trip: fails WAY DOUBT
 *     round trip: by FUNCTION PATH:LINE     for the one that writes, and then the one that reads
 *     round trip: ...                       the document and what has become of it
 */
#pragma once

#include "crash/report.h"

/*
 * If those lines are why the harness has ended the process, this gives the report their kind. Its
 * stack is then the two functions, and its assertion says how they fail.
 */
void trip_amend(Report *report, const char *output);

static inline bool trip_has_failed(const Report *report)
{
    return report->info->family == FAMILY_RESULT;
}

/* The sentence that must hold for the failure to be a bug. NULL if there is none. */
const char *trip_assumption(const Report *report);
