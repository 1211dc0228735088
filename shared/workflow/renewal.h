/*
 * A job that version 0.1 began has harnesses that show no values, and inputs in an earlier format.
 * Before it goes on it writes and builds them anew, and that synthesize step migrates its inputs.
 * Nothing here does I/O.
 */
#pragma once

#include "workflow/situation.h"

/* The fact `format` of a synthesize step. Version 0.1 gave none. */
#define RENEWAL_FORMAT 2

/* Whether the job has such harnesses, and nothing in its state would replace them. */
bool renewal_is_needed(const JobState *state);

/* The same for a job that is at work. One that is only writing its reports may finish as it is. */
bool renewal_interrupts(const Situation *job);

/* Makes the steps due. None may be open. */
void renewal_begin(JobState *state);

/* The time that those steps have cost the job so far, and will cost again. */
double renewal_sec(const JobState *state);

/* Takes the fact `migrated` of a synthesize step: the new path or name for each old one. */
void renewal_record(JobState *state, const Json *facts);
