/* A crash that has been judged: its row of `findings`, and its folder. */
#pragma once

#include "runner/triage/provenance.h"

/* It borrows all that it has. */
typedef struct {
    const char *id;
    const Crash *crash;
    const char *verdict;
    const char *reason; /* whole sentences, which may quote the repository */
    Assumption assumption;
    bool repaired;       /* it is the operations harness's fault, and a trial has dealt with it */
    bool by_recording;   /* only a recording has made the verdict firm */
    const char *program; /* that has been seen to crash in the same way; or NULL */
    const Provenance *provenance; /* NULL unless it has been replayed at a base */
} Finding;

/* The top library frame, or failing that the harness's. NULL if the stack has neither. */
const Frame *finding_frame(const Finding *finding);

/* Its row of `findings`, but for what depends on the job: `hits` and `known`. */
Json *finding_row(const Finding *finding);

/* Its calls as rows {function, prototype, operation, times}. */
Json *finding_calls(const Finding *finding);

/* finding.json: the row, and all that the pages show. docs/findings.md has the keys. */
Json *finding_document(const Finding *finding);

/* crash_info.md: what happened and where. */
char *finding_info_page(const Finding *finding);

/* crash_analysis.md: whose fault it is. It has the words HARNESS ERROR only as its verdict. */
char *finding_analysis_page(const Finding *finding);

/* Writes findings/<id>/ among the step's public files. */
MUST_CHECK bool finding_publish(const Finding *finding, const Step *step, GError **error);
