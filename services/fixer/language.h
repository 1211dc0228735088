/* What the fixer does differently for each language. */
#pragma once

#include "step/step.h"

typedef struct {
    bool has_rules; /* for builds and for patches */
    const char *build_prompt;
    const char *const *build_files; /* that a model may change to repair a build */
    const char *const *sources;     /* that a patch may change */
    const char *frame_pattern;      /* how a line of a stack trace opens */
    const char *harness_pattern;    /* what only a harness says */
    const char *masking_pattern;    /* what hides a crash besides those of screen.h, or NULL */
} LanguageTraits;

const LanguageTraits *traits_of(const Step *step);
