/*
 * What a job has come to. The job's status, its reports, the API and the command's exit status all
 * follow from this one decision. Nothing here does I/O.
 */
#pragma once

#include "workflow/state.h"

/* With fewer, and no bug, a job says nothing about the library. */
#define CONCLUSION_MIN_EXECUTIONS 1000

/* Declare it as: g_auto(Conclusion) conclusion = conclusion_of(state, NULL); */
typedef struct {
    const char *status; /* "crash_found", "error" or "ok" */
    int bugs;
    double executions;
    double fuzzing_sec; /* the wall time of all turns and trials */
    JobFailure failure; /* its texts are the state's, or `explanation` */
    char *explanation;
    Json *untriaged; /* as untriaged_list gives them */
    Json *never_ran; /* as caveats_never_ran gives them */
    Json *warnings;  /* those of caveats_warnings, and one for too few executions */
} Conclusion;

/* Were the job to end now. `open` has its unfinished steps, or is NULL. */
Conclusion conclusion_of(const JobState *state, const Json *open);

void conclusion_clear(Conclusion *conclusion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conclusion, conclusion_clear)

/* Sets `executions`, `untriaged`, `never_ran` and `warnings` in a document. */
void conclusion_describe(const Conclusion *conclusion, Json *document);

/* The bugs among rows of `findings` that the baseline lacks. */
int conclusion_new_bugs(const Json *findings);

/* Whether a turn has run an input, or has crashed. A trial is no turn. */
bool conclusion_has_fuzzed(const JobState *state);

/* A fuzzer's wall time. */
double conclusion_fuzzer_sec(const FuzzerRecord *fuzzer);

/* "50 inputs a second" or "one input every 4.0 s". Both numbers must be positive. */
char *conclusion_pace(double executions, double seconds);
