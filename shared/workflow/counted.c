#include "workflow/counted.h"

#include "workflow/budget.h"
#include "workflow/candidate.h"
#include "workflow/patches.h"
#include "workflow/rounds.h"

#include <math.h>

/* Turns in a row that found nothing new. Only known crashes end a turn before its count. */
#define STUCK_TURNS 3
/* For a job with no time limit. */
#define LONGEST_TURN_SEC 86400.0

/* Changes whenever the fuzzers do: by a build, or by a patch. */
static char *edition_of(const Json *state)
{
    const Json *build = json_get(json_get(state, "latest"), node_name(NODE_BUILD));
    const Json *patched = json_get(state, "patched");
    g_autofree char *copy = patched ? json_print(patched) : NULL;
    return g_strconcat(json_get_text(build, "folder"), copy, NULL);
}

/* Each edition of a fuzzer gets the whole count. */
static double runs_left(const Situation *job, const char *name, const Json *fuzzer)
{
    Json *count = json_ensure_object(json_ensure_object(job->state, "counts"), name);
    double executions = json_get_number(fuzzer, "executions");
    g_autofree char *edition = edition_of(job->state);
    if (!json_get(count, "ends_at") || !g_str_equal(json_get_text(count, "edition"), edition)) {
        json_set_text(count, "edition", edition);
        json_set_number(count, "ends_at", executions + job->spec.fuzz_runs);
    }
    return json_get_number(count, "ends_at") - executions;
}

/* The first in the plan's order that has runs left, or NULL. */
static const char *next_fuzzer(const Situation *job, double *runs)
{
    json_each (item, json_get(checkpoint_facts(job->state, NODE_BUILD), "fuzzers")) {
        const char *name = json_text(item);
        const Json *fuzzer = json_get(json_get(job->state, "fuzzers"), name);
        if (json_get(fuzzer, "retired") || json_get_int(fuzzer, "barren_turns") >= STUCK_TURNS ||
            (candidate_is(job->state, name) && !candidate_is_accepted(job->state)))
            continue;
        if ((*runs = runs_left(job, name, fuzzer)) > 0)
            return name;
    }
    return NULL;
}

void counted_advance(const Situation *job, Decision *decision)
{
    if (decision->next || json_length(job->open) > 0)
        return;
    patches_advance(job, decision);
    if (decision->next || json_get(job->state, "fuzzing_over"))
        return;

    double runs = 0;
    const char *name = next_fuzzer(job, &runs);
    double seconds = fmin(budget_left_for_fuzzing(job), LONGEST_TURN_SEC);
    if (name && seconds >= BUDGET_MIN_TURN_SEC)
        json_set_number(rounds_start_alone(job, name, floor(seconds), decision), "runs", runs);
    else
        json_set_text(job->state, "fuzzing_over",
                      name ? "the budget is spent" : "every fuzzer has had its executions");
}
