/* run_summary.json and fuzz_effectiveness.json. Nothing here does I/O. docs/output.md has the keys.
 */
#pragma once

#include "workflow/spec.h"
#include "workflow/state.h"

typedef struct {
    const JobSpec *spec;
    const JobState *state;
    const Json *inventory;
    const char *root;    /* the output folder's absolute path */
    bool has_root_files; /* the gravest finding's files were copied to the root */
    bool has_bundle;
    int step_count;
    double total_sec;
    double timestamp;
} SummaryInput;

Json *document_summary(const SummaryInput *input);

Json *document_effectiveness(const Json *summary);
