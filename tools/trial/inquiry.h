/* Looks into one crash: makes its input small, and finds the narrowest rule that avoids it. */
#pragma once

#include "lab.h"

typedef enum {
    INQUIRY_NO_CRASH, /* the input does not crash on its own */
    INQUIRY_AVOIDED,  /* a new rule is in force */
    INQUIRY_BORNE,    /* it stays for now, and a second hit gets a rule */
    INQUIRY_STANDING,
} InquiryEnd;

/*
 * Adds to the `constraints` and `crashes` of `result`, and saves the input and its report in the
 * folder `out`. Every crash is recorded, whoever is to blame.
 */
InquiryEnd inquiry_hold(Lab *lab, GBytes *input, const char *out, Json *result);

/* Records a crash that only the fuzzer met. */
void inquiry_record_elusive(const Run *run, GBytes *input, const char *out, Json *result);
