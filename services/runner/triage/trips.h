/* The calls and the program of a round trip that fails. */
#pragma once

#include "runner/triage/evidence.h"

/* Its two functions, and the document. */
Calls *trips_calls(const Api *api, const Report *report, const GString *input);

/* In C or C++, from the listing that came with the harness. NULL if that lacks the pair. */
char *trips_program(const Crash *crash);
