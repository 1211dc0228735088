/* A crash that has been judged: its row of `findings`, and its folder. */
#pragma once

#include "runner/fuzzer.h"
#include "runner/triage/calls.h"
#include "runner/triage/verdict.h"

typedef struct {
    const char *id;
    const char *fuzzer;
    const GString *input;
    const Report *report; /* with its excerpts */
    ReplayEnd replay;
    Verdict verdict;
    const GPtrArray *calls; /* of Call */
    size_t found_size;      /* of the input, as the fuzzer or the trial left it */
    bool repaired;          /* it was the candidate's fault, and a trial has dealt with it */
    const char *rules;      /* under which the candidate crashes, or NULL */
} Finding;

/* The top library frame, or failing that the harness's. NULL if the stack has neither. */
const Frame *finding_frame(const Finding *finding);

/* Its row of `findings`, but for what depends on the job: `hits` and `known`. */
Json *finding_row(const Finding *finding);

/* finding.json: the row, and all that the pages show. docs/findings.md has the keys. */
Json *finding_document(const Finding *finding);

/* crash_info.md: what happened and where. */
char *finding_info_page(const Finding *finding);

/* crash_analysis.md: whose fault it is. It has the words HARNESS ERROR only as its verdict. */
char *finding_analysis_page(const Finding *finding);

/* Writes findings/<id>/ among the step's public files. */
MUST_CHECK bool finding_publish(const Finding *finding, const Step *step, const Fuzzer *fuzzer,
                                GError **error);
