/*
 * A fuzzer is a harness built in one variant, and is named by the harness and the variant's suffix.
 * Turns, crashes and the program belong to the fuzzer. The source, options, dictionary, corpus and
 * constraints belong to the harness, so its variants share them.
 */
#pragma once

/* A suffix is this and the variant's name. */
#define VARIANT_WITH ".with-"

typedef enum {
    VARIANT_USUAL, /* for C and C++, with AddressSanitizer; it has no suffix */
    VARIANT_MSAN,  /* these are the detectors', which sherpa_build/variants.py builds */
    VARIANT_FILLS,
    VARIANT_POOLS,
    VARIANT_COUNT
} Variant;

Variant variant_of(const char *fuzzer);

/* "" for the usual one. */
const char *variant_name(Variant variant);

/* The name of the fuzzer's harness, which the caller frees. */
char *variant_harness(const char *fuzzer);
