/* The calls into the library that lead to a crash, from whatever its harness shows. */
#pragma once

#include "calls/calls.h"
#include "crash/report.h"

/* From the trace in a harness's output. NULL if it has none. */
Calls *calls_of_trace(const Api *api, const char *output, const Report *report);

/* From the plans of a plain harness and its input. NULL if they cannot be read. */
Calls *calls_of_plans(const Api *api, const char *plans, const GString *input,
                      const Report *report);

/* Any harness shows these: the calls that allocated the memory, freed it and crashed. */
Calls *calls_of_stacks(const Api *api, const Report *report);

/* The bytes that the library received, if the calls have just one document. They stay the calls'.
 */
GBytes *calls_document(const Calls *calls);
