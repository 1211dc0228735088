/* The job's findings, as the reports order and present them. */
#pragma once

#include "workflow/findings.h"

/* A copy of the state's rows, gravest first: by verdict, novelty, severity and discovery. */
Json *findings_ranked(const JobState *state);

/* NULL if all are suppressed or repaired. Those come last, and ask for nothing. */
const Json *findings_gravest(const Json *ranked);

/* "file:line", or as much of it as is known. */
char *finding_location(const Json *finding);

/* The name of its program's file, or NULL if it has none. */
const char *finding_program_name(const Json *finding);

/* The program in a finding.json, cut to what a report shows. NULL if there is none. */
char *finding_program_text(const Json *detail);

/* The folder of the bundle that goes with its verdict, or NULL if there is none. */
const char *finding_bundle(const Json *finding);

/* The folders of all bundles, NULL-terminated. One may be there twice. */
const char *const *findings_bundles(void);

typedef struct {
    const char *key; /* in finding.json; NULL ends the list */
    const char *title;
} FindingStack;

const FindingStack *findings_stacks(void);
