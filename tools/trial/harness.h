/* Runs the operations harness: on one input under some rules, on many, or fuzzing. */
#pragma once

#include "base/json.h"
#include "crash/report.h"
#include "libfuzzer/flags.h"
#include "symbols.h"

/* Programs are short, so one that takes this long will not end. Triage allows it more. */
#define HARNESS_TIMEOUT_SEC 1
#define HARNESS_ARTIFACT "/tmp/trial-artifact"

typedef struct {
    const char *program;
    const char *source; /* its file, as report_parse wants it */
    FuzzerLimits limits;
    bool is_counted; /* it fuzzes by a count, and a busy machine must change nothing */
    double deadline; /* on clock_monotonic */
    GString *rules;  /* those in force, a line each */
    bool detects_leaks;
    GHashTable *completed; /* the set of operations that have returned */
    GHashTable *staying;   /* the set of signatures that no rule avoids */
    GHashTable *tolerated; /* and of those that were met once, and may be rare */
    Symbols *symbols;
    const char *const *corpus; /* the folders of inputs that are known to run well */
} Harness;

typedef struct {
    char *output;   /* with its frames named */
    Report *report; /* NULL if it did not crash */
    char *signature;
    bool was_stopped; /* at its time limit */
    double cpu_sec;
} Run;

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Each of these leaves the input that crashed, if libFuzzer saved one, at HARNESS_ARTIFACT. */

/* `extra` are more rules. After `limit_sec` the run is stopped. */
Run harness_replay(Harness *harness, GBytes *input, const char *extra, double limit_sec);
/* Runs the files in turn, up to the first that crashes. */
Run harness_replay_files(Harness *harness, char *const *paths, const char *extra);
/* `arguments` say where the corpus is. */
Run harness_fuzz(Harness *harness, Fuzzing fuzzing, char *const *arguments, double seconds);

bool harness_has_time(const Harness *harness);

/* Copies the files that it takes to reach all that a folder's do. False if that did not finish. */
bool harness_merge(Harness *harness, const char *into, const char *from, double limit_sec);
