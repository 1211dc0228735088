/* The options and limits that a fuzzer runs under: in a turn, in a replay and in reproduce.py. */
#pragma once

#include "config/config.h"

/* An input that runs this long is a hang. Turns last seconds, so OSS-Fuzz's 25 would miss most. */
#define INPUT_TIMEOUT_SEC 5
/* A replay allows more, so that an input that was only slow on a busy machine is no bug. */
#define REPLAY_TIMEOUT_SEC 7

/* libFuzzer looks at the clock this often, so a hang is reported up to this much late. */
static inline int sanitizers_alarm_period_sec(int timeout_sec)
{
    return timeout_sec / 2 + 1;
}

typedef enum {
    PURPOSE_FUZZING,
    PURPOSE_PAST_LEAKS, /* fuzzing with no check for leaks */
    PURPOSE_REPLAY,
} Purpose;

/* NAME=value strings for the sanitizers. */
GStrv sanitizers_environment(const Config *config, Purpose purpose);

/* Takes an environment over, and gives one in which reports are quick and have only addresses. */
GStrv sanitizers_without_symbols(GStrv environment);

/* The same, for one in which leaks go unchecked. */
GStrv sanitizers_without_leaks(GStrv environment);

/* Follows the stack of an allocation through the system's libraries, which makes each slow. */
GStrv sanitizers_with_whole_stacks(GStrv environment);

/* The value for -rss_limit_mb. */
int sanitizers_memory_limit_mb(const Config *config);
