#include "workflow/patches.h"

#include "base/text.h"
#include "workflow/budget.h"
#include "workflow/candidate.h"
#include "workflow/crashes.h"
#include "workflow/recording.h"
#include "workflow/rounds.h"

/* No patch is built and checked in less. */
#define MIN_SEC_FOR_PATCH 5.0

static const Json *record_of(const Json *state, const Json *finding)
{
    return json_get(json_get(state, "fixes"), json_get_text(finding, "id"));
}

/* Lower comes first: every finding's first round before any second, and then the graver. */
static int rank_of(const Json *state, const Json *finding)
{
    const Json *record = record_of(state, finding);
    int rounds = json_get_int(record, "rounds");
    int verdict =
        text_index(STRINGS(VERDICT_BUG, VERDICT_HARNESS), json_get_text(finding, "verdict"));
    if (verdict < 0 || json_get_bool(finding, "repaired") || json_get_bool(record, "over") ||
        rounds >= json_get_int(checkpoint_facts(state, NODE_PLAN), "max_fix_rounds"))
        return G_MAXINT;
    int severity = text_index(STRINGS("high", "medium", "low"), json_get_text(finding, "severity"));
    return 100 * rounds + 10 * verdict + severity;
}

void patches_advance(const Situation *job, Decision *decision)
{
    Json *state = job->state;
    /* The patched copy is made of the fuzzers that are built, so it waits for the last. */
    if (situation_open(job, NODE_FIX_CRASH, NULL) || situation_open(job, NODE_CHECK, NULL) ||
        candidate_is_pending(state) || recording_is_pending(state) || job->spec.report_only ||
        !json_get_bool(checkpoint_facts(state, NODE_PLAN), "fix_on_crash") ||
        budget_left_for_fuzzing(job) < MIN_SEC_FOR_PATCH)
        return;
    if (json_get(state, "unfinished_fix")) {
        json_update(decision_start(decision, NODE_FIX_CRASH), json_get(state, "unfinished_fix"));
        json_remove(state, "unfinished_fix");
        return;
    }

    const Json *next = NULL;
    json_each (finding, json_get(state, "findings")) {
        if (rank_of(state, finding) < (next ? rank_of(state, next) : G_MAXINT))
            next = finding;
    }
    if (!next)
        return;
    Json *input = decision_start(decision, NODE_FIX_CRASH);
    json_set_text(input, "finding", json_get_text(next, "id"));
    json_set_number(input, "round", json_get_int(record_of(state, next), "rounds") + 1);
}

void patches_record(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const char *id = json_get_text(step->input, "finding");
    Json *record = json_ensure_object(json_ensure_object(state, "fixes"), id);
    json_add_number(record, "rounds", 1);
    json_set_bool(record, "over", !json_get_bool(facts, "may_retry"));
    json_remove(state, "unfinished_fix");
    if (step->outcome->kind != OUTCOME_OK)
        return;

    Json *finding = crashes_finding(state, id);
    if (finding && json_get(facts, "patch"))
        json_set(finding, "patch", json_copy(json_get(facts, "patch")));
    if (!json_get(facts, "patched"))
        return;
    json_set(state, "patched", json_copy(json_get(facts, "patched")));
    /* Fuzzers that were stuck on the bug have something to find again. */
    rounds_reopen(state);
}
