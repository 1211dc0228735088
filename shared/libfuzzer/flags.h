/* Every flag that Sherpa gives libFuzzer. Jazzer takes the same, and a few of its own. */
#pragma once

#include "libfuzzer/options.h"

/* An input that runs this long is a hang. Turns last seconds, so OSS-Fuzz's 25 would miss most. */
#define INPUT_TIMEOUT_SEC 5
/* A replay allows more, so that an input that was only slow on a busy machine is no bug. */
#define REPLAY_TIMEOUT_SEC 7
/* Set for a fuzzer whose choices must not depend on the clock or on its addresses. */
#define REPEATABLE_VARIABLE "HARNESS_REPEATABLE"

/* What one fuzzer runs under: Sherpa's defaults, the job's request and the harness's options. */
typedef struct {
    const Json *options;
    int max_len; /* while fuzzing; 0 lets libFuzzer choose */
    int timeout_sec;
    int replay_timeout_sec;
    int memory_mb;
    int allocation_mb;  /* the largest single one */
    bool ignores_leaks; /* whatever the options say */
} FuzzerLimits;

/* The result borrows `options`. `patience` multiplies the default timeouts. */
FuzzerLimits flags_limits(const Json *options, int job_max_len, int sandbox_memory_mb,
                          int patience);

/* libFuzzer looks at the clock this often, so a hang is reported up to this much late. */
int flags_alarm_period_sec(int timeout_sec);

/* One launch of a fuzzer. A 0 is no limit, or for the seed a random one. */
typedef struct {
    int seconds;
    gint64 runs; /* with a count, no flag lets the clock steer the search */
    guint32 seed;
    bool counts_hits;
    bool detects_leaks;
    bool keeps_stderr;      /* whatever the harness's options say */
    bool is_silent;         /* nobody reads more than its last lines */
    const char *dictionary; /* or NULL */
    const char *seed_list;  /* a file that lists the seeds, which fixes their order; or NULL */
} Fuzzing;

void flags_add_fuzzing(GStrvBuilder *words, const FuzzerLimits *limits, const Fuzzing *fuzzing);

/* The paths of the inputs go after these. */
void flags_add_replay(GStrvBuilder *words, const FuzzerLimits *limits);

/* After those of a replay, for a fuzzer that replays in forks of itself. */
void flags_add_serving(GStrvBuilder *words, const FuzzerLimits *limits);

/* Where a crashing input is saved: a file, or with a final slash a folder. */
void flags_add_artifacts(GStrvBuilder *words, const char *path);

/* For a replay whose report is all that matters. */
void flags_close_stdout(GStrvBuilder *words);

/*
 * For a script that fuzzes near a crash in several launches, after flags_add_fuzzing. It fills in
 * {artifact}, {dictionary}, {seed}, {seed_list} and {left}, and leaves out what it has no value
 * for.
 */
void flags_add_search(GStrvBuilder *words, bool is_counted);

/* The same for one launch that goes on past its crashes: {artifacts}, {dictionary} and {left}. */
void flags_add_survey(GStrvBuilder *words, bool is_counted);

/* For Jazzer to run all the inputs that follow, whatever they do. A 0 is no limit. */
void flags_add_java_batch(GStrvBuilder *words, int timeout_sec, int max_len);

/* For a harness that keeps the time itself. */
extern const char flags_no_timeout[];
/* For a target that takes no input. */
extern const char flags_one_run[];
/* Makes Jazzer go on after a crash. */
extern const char flags_java_keep_going[];
/* Makes it start faster, without its detectors. */
extern const char flags_java_no_hooks[];

/* The seed of a job's numbered turn, or of a turn's numbered launch. From 0 comes 0. */
guint32 flags_seed(int seed, int number);

/* Runs the inputs that the control file lists, and appends to it what each one adds. */
void flags_add_inner_merge(GStrvBuilder *words, const char *control_path);
