/*
 * Crashes that need a flag or an enumerator. Nothing here does I/O.
 *
 * A library must cope with each option that it declares, so such a crash is a bug, unless the
 * option changes what the caller has to do.
 */
#pragma once

#include "runner/triage/calls.h"

/* `option` is an operation and its argument, as a trial names them. Gives a reason, or NULL. */
char *options_objection(const Report *report, const GPtrArray *calls, const char *option);
