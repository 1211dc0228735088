#include "workflow/patches.h"

#include "base/text.h"
#include "workflow/budget.h"
#include "workflow/crashes.h"
#include "workflow/operations.h"
#include "workflow/rounds.h"

/* No patch is built and checked in less. */
#define MIN_SEC_FOR_PATCH 5.0

/* Lower comes first: every finding's first round before any second, and then the graver. */
static int rank_of(const JobState *state, const Json *finding)
{
    const FixRecord *record = state_fix(state, json_get_text(finding, "id"));
    int verdict =
        text_index(STRINGS(VERDICT_BUG, VERDICT_HARNESS), json_get_text(finding, "verdict"));
    bool is_beside_change = *state_base(state) && json_get_bool(finding, "known");
    if (verdict < 0 || is_beside_change || json_get_bool(finding, "repaired") || record->over ||
        record->rounds >= json_get_int(state_facts(state, NODE_PLAN), "max_fix_rounds"))
        return G_MAXINT;
    int severity = text_index(STRINGS("high", "medium", "low"), json_get_text(finding, "severity"));
    return 100 * record->rounds + 10 * verdict + severity;
}

static const Json *next_finding(const JobState *state)
{
    const Json *next = NULL;
    json_each (finding, state->findings) {
        if (rank_of(state, finding) < (next ? rank_of(state, next) : G_MAXINT))
            next = finding;
    }
    return next;
}

bool patches_can_start(const Situation *job)
{
    const JobState *state = job->state;
    bool is_busy = job->spec.fuzz_runs ? !situation_is_idle(job)
                                       : situation_open(job, NODE_FIX_CRASH, NULL) ||
                                             situation_open(job, NODE_CHECK, NULL);
    /* The patched copy is made of the fuzzers that are built, so it waits for the last. */
    return !is_busy && !operations_are_pending(state) && !state_awaits_recording(state) &&
           !job->spec.report_only && json_get_bool(state_facts(state, NODE_PLAN), "fix_on_crash") &&
           budget_left_for_fuzzing(job) >= MIN_SEC_FOR_PATCH &&
           (state->next_fix || next_finding(state));
}

Json *patches_start(const Situation *job)
{
    JobState *state = job->state;
    if (state->next_fix)
        return g_steal_pointer(&state->next_fix);
    const char *id = json_get_text(next_finding(state), "id");
    Json *input = json_object();
    json_set_text(input, "finding", id);
    json_set_number(input, "round", state_fix(state, id)->rounds + 1);
    return input;
}

void patches_record(JobState *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const char *id = json_get_text(step->input, "finding");
    FixRecord *record = state_add_fix(state, id);
    record->rounds++;
    record->over = !json_get_bool(facts, "may_retry");
    state_replace(&state->next_fix, NULL);
    if (step->outcome->kind != OUTCOME_OK)
        return;

    Json *finding = crashes_finding(state, id);
    if (finding && json_get(facts, "patch"))
        json_set(finding, "patch", json_copy(json_get(facts, "patch")));
    if (!json_get(facts, "patched"))
        return;
    state_set_patched(state, json_get(facts, "patched"));
    /* Fuzzers that were stuck on the bug have something to find again. */
    rounds_reopen(state);
}
