#include "workflow/counted.h"

#include "workflow/budget.h"
#include "workflow/rounds.h"

#include <math.h>

/* Turns in a row that found nothing new. Only known crashes end a turn before its count. */
#define STUCK_TURNS 3
/* For a job with no time limit. */
#define LONGEST_TURN_SEC 86400.0

/* A build or a patch makes a new edition of a fuzzer, and each gets the whole count. */
static double runs_left(const Situation *job, const char *name)
{
    JobState *state = job->state;
    CountRecord *count = state_add_count(state, name);
    double executions = state_fuzzer(state, name)->executions;
    g_autofree char *edition =
        g_strconcat(state->latest[NODE_BUILD].folder, state->patched.folder, NULL);
    if (count->ends_at == 0 || !g_str_equal(count->edition, edition)) {
        count->edition = state_text(state, edition);
        count->ends_at = executions + job->spec.fuzz_runs;
    }
    return count->ends_at - executions;
}

/* The first in the plan's order that has runs left, or NULL. */
static const char *next_fuzzer(const Situation *job)
{
    const JobState *state = job->state;
    json_each (item, state_built(state)) {
        const char *name = json_text(item);
        const FuzzerRecord *fuzzer = state_fuzzer(state, name);
        if (!*fuzzer->retired && fuzzer->barren_turns < STUCK_TURNS &&
            (!state_is_operations(state, name) || state->operations.accepted) &&
            runs_left(job, name) > 0)
            return name;
    }
    return NULL;
}

bool counted_can_start(const Situation *job)
{
    return job->spec.fuzz_runs && situation_is_idle(job) && !*job->state->fuzzing_over &&
           next_fuzzer(job) && budget_left_for_fuzzing(job) >= BUDGET_MIN_TURN_SEC;
}

Json *counted_start(const Situation *job)
{
    const char *name = next_fuzzer(job);
    double seconds = floor(fmin(budget_left_for_fuzzing(job), LONGEST_TURN_SEC));
    Json *input = rounds_start_alone(job, name, seconds);
    json_set_number(input, "runs", runs_left(job, name));
    return input;
}

const char *counted_why_over(const Situation *job)
{
    return !situation_is_idle(job) ? ""
           : next_fuzzer(job)      ? "the budget is spent"
                                   : "every fuzzer has had its executions";
}
