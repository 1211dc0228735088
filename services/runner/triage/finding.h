/* A crash that has been judged: its row of `findings`, and its folder. */
#pragma once

#include "runner/fuzzer.h"
#include "runner/triage/verdict.h"

typedef struct {
    const char *id;
    const char *fuzzer;
    const GString *input;
    const Report *report;
    ReplayEnd replay;
    Verdict verdict;
    bool repaired;     /* it was the candidate's fault, and a trial has dealt with it */
    const char *rules; /* under which the candidate crashes, or NULL */
} Finding;

/* The top library frame, or failing that the harness's. NULL if the stack has neither. */
const Frame *finding_frame(const Finding *finding);

Json *finding_row(const Finding *finding, int hits);

/* The text of a file that a frame names, or NULL if it cannot be had. */
typedef char *SourceReader(const char *file, const void *context);

/* crash_info.md: what happened and where. */
char *finding_info_page(const Finding *finding, SourceReader *read_source, const void *context);

/* crash_analysis.md: whose fault it is. It has the words HARNESS ERROR only as its verdict. */
char *finding_analysis_page(const Finding *finding);

/* Writes findings/<id>/ among the step's public files. */
MUST_CHECK bool finding_publish(const Finding *finding, const Step *step, GError **error);
