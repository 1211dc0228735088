/* Finds the lines that the optimiser lost when it made one instruction of two statements. */
#pragma once

#include "runner/triage/evidence.h"

/* Whether a frame on which the crash's identity rests has no line. */
bool lines_are_missing(const Report *report);

/* Gives frames that have no line those of a report of the same crash. False if it is of another. */
bool lines_take(Report *report, const Report *exact);

/* Does that by a replay with the files of its stacks unoptimised, as far as time allows. */
MUST_CHECK bool lines_recover(const Step *step, Crash *crash, GError **error);
