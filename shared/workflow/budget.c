#include "workflow/budget.h"

#include "workflow/repairs.h"

#include <math.h>

/* Held back on top of the library's compile time, which a coverage build takes again. */
#define CLOSING_SEC 3.0
/* A library that is all headers is compiled with its harnesses, and faster for coverage. */
#define HARNESS_SHARE 0.5
/* A runtime that is slow to start ends its last turn late, and starts again for coverage. */
#define CLOSING_STARTS 2
/* The inputs that a corpus keeps take longer than the average one. */
#define CORPUS_SLOWNESS 2
/* A crash or a corpus is worth a short overrun; without triage and coverage they say nothing. */
#define OVERRUN_SEC 3.5
/* Without a replay at the base, an old bug that is met late would fail a harmless change. */
#define BASE_OVERRUN_SEC 120.0
/* What a trial of crashes may take of the time that is held back. */
#define LAST_TRIAL_SEC 2.0
/* Of the CPU time, what is spent without a recording's help. */
#define UNRECORDED_CPU_SHARE 0.25

double budget_left(const Situation *job)
{
    return job->spec.total_sec > 0 ? job->spec.total_sec - job->spent_sec : INFINITY;
}

double budget_replay_sec(const FuzzerRecord *fuzzer)
{
    double inputs = json_get_number(fuzzer->detail, "corpus_files");
    return CORPUS_SLOWNESS * fuzzer->cpu_sec * inputs / fmax(fuzzer->executions, fmax(inputs, 1));
}

static double replay_sec(const JobState *state)
{
    double start_sec = json_get_number(state_facts(state, NODE_SYNTHESIZE), "start_sec");
    double seconds = CLOSING_STARTS * start_sec;
    for (const FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next)
        seconds += budget_replay_sec(fuzzer);
    return seconds;
}

double budget_left_for_fuzzing(const Situation *job)
{
    double compile_sec = json_get_number(state_facts(job->state, NODE_PREPARE), "compile_sec");
    double harness_sec = job->state->timing.steps[NODE_BUILD] * HARNESS_SHARE;
    double reserve = fmin(CLOSING_SEC + fmax(compile_sec, harness_sec) + replay_sec(job->state),
                          job->spec.total_sec * BUDGET_MAX_RESERVE_SHARE);
    double left = budget_left(job);
    /* After a build that took most of the budget, some fuzzing beats none. */
    bool has_fuzzed = job->state->charged_cpu_sec > 0;
    return left - (has_fuzzed ? reserve : fmin(reserve, left / 2));
}

double budget_cpu_left(const Situation *job)
{
    double budget = job->spec.fuzz_sec;
    if (state_awaits_recording(job->state))
        budget = fmin(budget, fmax(budget * UNRECORDED_CPU_SHARE, BUDGET_MIN_TURN_SEC));
    return budget > 0 ? budget - job->state->charged_cpu_sec : INFINITY;
}

static void fit_trial(const Situation *job, Json *input)
{
    double spare = fmax(budget_left_for_fuzzing(job), 0);
    double least = json_get(input, "crashes") ? LAST_TRIAL_SEC : BUDGET_MIN_TURN_SEC;
    json_set_number(input, "seconds", fmin(json_get_number(input, "seconds"), fmax(spare, least)));
    json_set_number(input, "fuzz_seconds",
                    fmin(json_get_number(input, "fuzz_seconds"), floor(spare)));
}

double budget_admit(const Situation *job, Node node, Json *input)
{
    double left = budget_left(job);
    /* A person answers when they can. The loop and the checks have limits of their own. */
    if (repairs_are_approved(input))
        return INFINITY;
    if (node == NODE_OBSERVE) {
        double share =
            job->spec.total_sec > 0 ? job->spec.total_sec * BUDGET_OBSERVE_SHARE : INFINITY;
        return fmax(fmin(fmin(job->observe_sec, share), budget_left_for_fuzzing(job)), 0);
    }
    if (*job->spec.base && (node == NODE_TRIAGE || node_side(node, input) == SIDE_BASE))
        return fmax(left + job->state->approved_sec + BASE_OVERRUN_SEC, BUDGET_MIN_TURN_SEC);
    if (node != NODE_TRIAL && node_side(node, input) != SIDE_NONE)
        return fmax(budget_left_for_fuzzing(job), 0);
    switch (node) {
    case NODE_SUMMARY:
        return INFINITY;
    case NODE_TRIAL:
        fit_trial(job, input);
        return fmax(left, LAST_TRIAL_SEC + BUDGET_MIN_TURN_SEC);
    case NODE_TRIAGE:
    case NODE_MEASURE:
        /* An approved patch must not take the time that was held back for these. */
        return fmax(left + job->state->approved_sec + OVERRUN_SEC, BUDGET_MIN_TURN_SEC);
    case NODE_FIX_CRASH:
        /* Delivering a patch that has passed takes no time to speak of. */
        return fmax(budget_left_for_fuzzing(job), BUDGET_MIN_TURN_SEC);
    case NODE_CHECK:
        return fmax(json_get(input, "finding") ? budget_left_for_fuzzing(job) : left, 0);
    case NODE_RUN:
        /* Turns that have waited for a runner would use up the time that is held back. */
        if (budget_left_for_fuzzing(job) <= 0 &&
            state_fuzzer(job->state, json_get_text(input, "fuzzer"))->executions > 0)
            return 0;
        json_set_number(input, "seconds",
                        fmin(json_get_number(input, "seconds"),
                             fmax(budget_left_for_fuzzing(job), BUDGET_MIN_TURN_SEC)));
        return fmax(left, 0);
    default:
        return fmax(left, 0);
    }
}
