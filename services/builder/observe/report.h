/* What the observe node says of its work. Pure. */
#pragma once

#include "base/json.h"

/*
 * Sets the node's facts. `programs` is observe.py's list of {program, built, reason}, or NULL, and
 * `recorded` has the recorder's counts. The repository's code ran beside both, so neither is
 * trusted.
 */
void report_facts(const Json *programs, const Json *recorded, Json *facts);
