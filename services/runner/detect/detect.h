/* The detectors' turn, and what their crashes mean. docs/detectors.md describes each detector. */
#pragma once

#include "crash/report.h"
#include "step/step.h"
#include "workflow/variant.h"

/* Beside a program of VARIANT_POOLS, the edits that it was built with. */
#define POOLS_PATCH "pools.patch"

/* A step of the run node. */
NodeFunction detect_turn;

/* The name of the detector without which the crash would not have come, or NULL. */
const char *detect_detector_of(const Report *report, Variant variant);

/* Whether a crash that a detector has met is one that it looks for, and is the library's. */
bool detect_is_sought(const Report *report, Variant variant, const Json *pools);

/* A sentence on what the detector has done to bring the crash about, or NULL. */
char *detect_circumstance(const Report *report, Variant variant);
