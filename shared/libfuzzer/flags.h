/* libFuzzer's flags, for fuzzing and for replaying inputs. Jazzer takes the same. */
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
    int allocation_mb; /* the largest single one */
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
    const char *dictionary; /* or NULL */
} Fuzzing;

void flags_add_fuzzing(GStrvBuilder *words, const FuzzerLimits *limits, const Fuzzing *fuzzing);

/* The paths of the inputs go after these. */
void flags_add_replay(GStrvBuilder *words, const FuzzerLimits *limits);

/* The seed of a job's numbered turn, or of a turn's numbered launch. From 0 comes 0. */
guint32 flags_seed(int seed, int number);
