/* The state of one turn, shared by the files of the run node. policy.h explains the terms. */
#pragma once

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
    char *artifact;       /* the absolute path of a new crash's input, or NULL */
    bool awaits_trial; /* a crash has ended the turn, and may be the operations harness's own fault
                        */
    const char *evidence; /* a crash_evidence; "none" until a crash counts against the fuzzer */
    const Failure *failure;

    /* For a fuzzer that survives its crashes. */
    GString *open_report; /* the lines so far of the one that it is printing */
    double ends_at;       /* set by the first new crash */
} Turn;

/* Seconds since the turn began. */
double turn_now(const Turn *turn);

/*
 * Runs the fuzzer once, with `seconds` as its -max_total_time, while it reports progress and syncs
 * the corpus. Whatever the ending, the launch is added to the turn's totals.
 */
MUST_CHECK bool turn_launch(Turn *turn, Sandbox *sandbox, int seconds, GError **error);

/* Whether the crash has yet to be handed to triage, by this turn or any other. */
bool turn_is_new_crash(const Turn *turn, const char *signature);

/* Returns the crash's row of the fact `crashes`. */
Json *turn_count_hit(Turn *turn, const char *signature);

/* Saves and publishes a new crash's input, with what the fuzzer printed of it. */
MUST_CHECK bool turn_keep_crash(Turn *turn, const char *signature, const char *name,
                                const GString *input, const GString *output, GError **error);

/* In a fuzzer's first turn, runs the seeds that are lists of inputs. */
MUST_CHECK bool turn_replay_lists(Turn *turn, GError **error);

/* Takes each line of a fuzzer that may survive its crashes. */
MUST_CHECK bool turn_follow_report(Turn *turn, const char *line, GError **error);

/* The fuzzer's row of run_details from its previous turn, or NULL. */
const Json *turn_previous_detail(const Turn *turn);

/* Writes the run node's facts. `error` is what ended the turn, or NULL. */
void turn_report(const Turn *turn, const GError *error, Outcome *outcome);
