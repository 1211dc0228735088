/* The sanitizers' options for a fuzzer: in a turn, in a replay and in reproduce.py. */
#pragma once

#include "libfuzzer/flags.h"

typedef enum {
    PURPOSE_FUZZING,
    PURPOSE_PAST_LEAKS, /* fuzzing with no check for leaks */
    PURPOSE_REPLAY,
} Purpose;

/* NAME=value strings for the sanitizers. */
GStrv sanitizers_environment(const FuzzerLimits *limits, Purpose purpose);

/* Takes an environment over, and gives one in which reports are quick and have only addresses. */
GStrv sanitizers_without_symbols(GStrv environment);

/* The same, for one in which leaks go unchecked. */
GStrv sanitizers_without_leaks(GStrv environment);

/*
 * The same, for one in which freed memory is used again while the processor's cache still has it.
 * A use after free is then seen only within the next 4 MB of frees, and not 256.
 */
GStrv sanitizers_with_short_quarantine(GStrv environment);

/* Follows the stack of an allocation through the system's libraries, which makes each slow. */
GStrv sanitizers_with_whole_stacks(GStrv environment);

/* For a program with no libFuzzer in it to refuse a huge allocation. It takes the environment over.
 */
GStrv sanitizers_without_fuzzer(GStrv environment, const FuzzerLimits *limits);

/* For a program with its own malloc, in which the thread that watches memory passes for a leak. */
GStrv sanitizers_without_thread(GStrv environment);
