/* Runs the operations harness: on one input under some rules, on many, or fuzzing. */
#pragma once

#include "base/json.h"
#include "crash/report.h"
#include "libfuzzer/flags.h"
#include "samples.h"
#include "server.h"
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
    Samples *samples;
    struct {
        guint32 bytes; /* or 0 */
        char *report;
    } leak; /* the first since harness_forget_leak, which stands for any other of its size */
    Server *server; /* NULL before the first replay */
} Harness;

typedef struct {
    char *output;   /* with its frames named */
    Report *report; /* NULL if it did not crash */
    char *signature;
    bool has_failed;  /* with or without a report */
    bool was_stopped; /* at its limit of time or memory */
    double cpu_sec;
} Run;

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* `extra` are more rules. After `limit_sec` the run is stopped. */
Run harness_replay(Harness *harness, GBytes *input, const char *extra, double limit_sec);
/* A search for leaks takes most of a replay, so the replays of one crash share what it finds. */
void harness_forget_leak(Harness *harness);
/* A replay in a fuzzer of its own, which is slow but can report that it ran out of memory. */
Run harness_replay_alone(Harness *harness, GBytes *input, double limit_sec);
/* Runs the first few hundred files in turn, up to one that fails. */
Run harness_replay_files(Harness *harness, char *const *paths, const char *extra);
/* The same, with SERVER_NEWS in its output. One that `is_hasty` fails on what may be a leak. */
Run harness_screen(Harness *harness, char *const *paths, bool is_hasty);
/* `arguments` say where the corpus is. An input that crashes is left at HARNESS_ARTIFACT. */
Run harness_fuzz(Harness *harness, Fuzzing fuzzing, char *const *arguments, double seconds);

bool harness_has_time(const Harness *harness);
