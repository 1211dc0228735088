/* How a job's wall time is shared out. Every result is in seconds, and INFINITY is no limit. */
#pragma once

#include "workflow/situation.h"

/* A shorter turn would be spent loading the corpus. */
#define BUDGET_MIN_TURN_SEC 1.0
/* Of a job's time: the most that is held back from fuzzing, and the most that observe may take. */
#define BUDGET_MAX_RESERVE_SHARE (1.0 / 3)
#define BUDGET_OBSERVE_SHARE (1.0 / 3)

double budget_left(const Situation *job);

/* An estimate of how long the fuzzer takes to run its corpus. */
double budget_replay_sec(const FuzzerRecord *fuzzer);

/* What is left once time is held back for triage, coverage and the summary. */
double budget_left_for_fuzzing(const Situation *job);

/* What is left of the fuzzers' CPU time, of which most is kept until the recording is used. */
double budget_cpu_left(const Situation *job);

/*
 * How long a step that starts now may take. One that waited in the queue, or is being tried
 * again, has its `input` cut down to fit.
 */
double budget_admit(const Situation *job, Node node, Json *input);
