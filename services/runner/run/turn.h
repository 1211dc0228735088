/* The state of one turn, shared by the files of the run node. policy.h explains the terms. */
#pragma once

#include "crash/report.h"
#include "runner/fuzzer.h"
#include "runner/run/policy.h"
#include "runner/run/scratch.h"

typedef struct {
    const Step *step;
    Fuzzer *fuzzer;
    char
        *cautious_rules; /* the operations harness's with all their pauses, while some are lifted */
    Scratch *scratch;
    TurnLimits limits;
    double began; /* on clock_monotonic */

    Launch launch;        /* the current one, or the last */
    SandboxResult result; /* of the last launch that ended */
    Setbacks setbacks;
    bool counts_hits; /* see policy_edges_have_stalled */

    /* Over all the launches that have ended. */
    int launches;
    double first_execution_at; /* Unix time, or 0 */
    double cpu_sec;
    gint64 executions;
    int seed_edges;    /* where the first launch to get past its seeds began */
    FuzzerStatus best; /* of the launch that reached the most edges */

    Json *crashes;        /* the rows of the fact of that name */
    Json *crashing_seeds; /* their hashes, with those from earlier turns */
    Json *artifacts;      /* the absolute paths of the inputs that wait for triage */
    double crashed_at;    /* when the first crash was kept for triage or a trial; or 0 */
    const char *evidence; /* a crash_evidence; "none" until a crash counts against the fuzzer */
    const Failure *failure;

    /* For a fuzzer that survives its crashes. */
    GString *recent; /* its latest lines, which may be of a report */
    Json *places;    /* the signature of each place that it has reported, in any turn */
    Json *suspects;  /* the places at which it is not to survive in this turn */
} Turn;

/* Seconds since the turn began. */
double turn_now(const Turn *turn);

/* The CPU time that the fuzzer has had in its turns, up to the current launch. */
double turn_age(const Turn *turn);

/* How long one input may take while it fuzzes. */
int turn_input_timeout_sec(const Turn *turn);

/*
 * Runs the fuzzer once, with `seconds` as its -max_total_time, while it reports progress and syncs
 * the corpus. Whatever the ending, the launch is added to the turn's totals.
 */
MUST_CHECK bool turn_launch(Turn *turn, Sandbox *sandbox, int seconds, GError **error);

/* Whether the crash has yet to be handed to triage or a trial, by this turn or any other. */
bool turn_is_new_crash(const Turn *turn, const char *signature);

/* Returns the crash's row of the fact `crashes`, or NULL for one that is put off. */
Json *turn_count_hits(Turn *turn, const char *signature, double hits);

/* One crash, as the fuzzer has reported it. */
typedef struct {
    const Report *report;
    const char *output;
    const GString *input; /* NULL if libFuzzer saved none */
    const char *name;     /* that it gave the input */
    const char *history;  /* a file among the artifacts, or NULL */
} Incident;

/* Keeps or counts it, and sets `*signature`. If it is not confirmed, the launch `restarts`. */
MUST_CHECK bool turn_take_crash(Turn *turn, Incident crash, char **signature, GError **error);

/* In a fuzzer's first turn, runs the seeds that are lists of inputs. */
MUST_CHECK bool turn_replay_lists(Turn *turn, GError **error);

/* Takes an environment over, and gives one in which a native fuzzer survives its crashes. */
GStrv turn_ask_to_survive(const Turn *turn, GStrv environment);

/* Ends a launch that has reported a crash which no fresh process has. */
void turn_distrust_launch(Turn *turn);

/* What the last launch printed after the last crash that it survived. */
const char *turn_last_output(const Turn *turn);

/* Takes each line of a fuzzer that may survive its crashes. */
MUST_CHECK bool turn_follow_report(Turn *turn, const char *line, GError **error);

/* The fuzzer's row of run_details from its previous turn, or NULL. */
const Json *turn_previous_detail(const Turn *turn);

/* Writes the run node's facts. `error` is what ended the turn, or NULL. */
void turn_report(const Turn *turn, const GError *error, Outcome *outcome);
