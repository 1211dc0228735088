/*
 * When a fuzzer is stopped, and what its ending means. Nothing here does I/O.
 *
 * A turn is one step's worth of fuzzing. It consists of launches, each one process: a known crash
 * that the process cannot survive ends the launch and not the turn.
 */
#pragma once

#include "runner/run/status.h"

#define PLACE_DIGITS 16

/* In seconds. 0 is no limit. */
typedef struct {
    double seconds; /* with neither this nor `cpu_seconds`, the turn ends on a plateau */
    double cpu_seconds;
    double hard_timeout;
    double idle_timeout;
    int input_timeout;
    gint64 runs; /* a count of executions; with one, the clock decides only when to give up */
} TurnLimits;

/* Why a launch was killed. */
typedef enum {
    CUTOFF_NONE,
    CUTOFF_PLATEAU,
    CUTOFF_TIME,     /* it was still at work when the time ran out */
    CUTOFF_STUCK,    /* it had fallen silent by the hard timeout */
    CUTOFF_IDLE,     /* it was silent for the whole idle timeout */
    CUTOFF_FINALIZE, /* it had finished fuzzing and did not exit */
} Cutoff;

/* Times are seconds since the turn began. */
typedef struct {
    FuzzerStatus status;
    double started_at;
    double heard_at;   /* its latest line of output */
    double counted_at; /* its latest count of executions */
    double grew_at;    /* its latest new edge */
    double tallied_at; /* its latest word on its CPU time, or its start */
    double seeded_at;  /* its last seed; 0 until then */
    double ended_at;
    char latest_jump[PLACE_DIGITS + 1]; /* the latest place where it first left an input, or "" */
    bool restarts;                      /* it is of no more use, and another is to take its place */
    Cutoff cutoff;
    int rc;
} Launch;

/* The value for -max_total_time, where 0 is no limit. -1 if no further launch fits in the turn. */
int policy_launch_seconds(const TurnLimits *limits, double now, double cpu_spent, bool first);

/*
 * A fuzzer first keeps only inputs that reach a new edge. To keep those that pass an old one more
 * often makes the corpus three times as large and the search slower, so that waits until the edges
 * stall. `age` is the CPU time that the fuzzer has had in all its turns.
 */
bool policy_edges_have_stalled(const Launch *launch, double age);

/* Shortens -max_total_time, so that the question above is asked at ever longer intervals. */
int policy_edge_seconds(int seconds, double age);

/* While a fuzzer is young, speed finds more than a long memory of what was freed does. */
bool policy_has_short_quarantine(const TurnLimits *limits, double age);

Cutoff policy_cutoff(const TurnLimits *limits, const Launch *launch, double now);

/*
 * Whether a turn that found a new crash at `crashed_at` has gone on for long enough. Triage should
 * start soon, but the next turn must replay the corpus, and one crash seldom comes alone.
 */
bool policy_has_lingered(const Launch *launch, double crashed_at, double age, double now);

typedef struct {
    const char *kind; /* a run_error_kind */
    const char *cause;
    const char *remedy;
} Failure;

/* How a launch that did not crash has failed, or NULL if it ended well. */
const Failure *policy_failure(const Launch *launch);

/* What a turn remembers of the known crashes that it has met. It starts zeroed. */
typedef struct {
    int leaks;  /* that ended a launch */
    int stalls; /* launches in a row that crashed at once and gained nothing */
    int best_edges;
} Setbacks;

typedef struct {
    bool leak;
    bool is_unavoidable; /* on the empty input, with which libFuzzer starts, or on every one */
    bool was_seed;
    bool is_counted; /* the turn has a count of executions */
} KnownCrash;

/* Notes a known crash, and tells whether launching again is worthwhile. */
bool policy_relaunch(Setbacks *setbacks, const Launch *launch, KnownCrash crash);

/* A leak harms no later input, so a fuzzer that keeps dying of one goes on without the check. */
bool policy_detect_leaks(const Setbacks *setbacks);

/* After a known crash, whether the operations that are paused for a bug have had their share. */
bool policy_restores_pauses(const TurnLimits *limits, const Launch *launch, gint64 executions,
                            bool was_seed);
