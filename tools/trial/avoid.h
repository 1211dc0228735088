/* Keeps the harness from one crash: makes its input small, and finds the narrowest rule. */
#pragma once

#include "harness.h"

typedef enum {
    CRASH_GONE,      /* the input does not crash on its own */
    CRASH_AVOIDED,   /* a new rule is in force */
    CRASH_TOLERATED, /* it may be rare and gets a rule if it comes again, or it has its rule */
    CRASH_STAYS,
} CrashEnd;

/*
 * Adds to the `constraints` and `crashes` of `result`, and saves the input and its report in the
 * folder `out`. Every crash is recorded: whose fault it is, triage decides.
 */
CrashEnd avoid_crash(Harness *harness, GBytes *input, const char *out, Json *result);

/* Records a crash that only the fuzzer met. */
void avoid_record_gone(const Run *run, GBytes *input, const char *out, Json *result);
