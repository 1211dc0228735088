#include "workflow/checkpoint.h"

#include "base/filename.h"
#include "base/text.h"
#include "workflow/caveats.h"
#include "workflow/crashes.h"
#include "workflow/detectors.h"
#include "workflow/operations.h"
#include "workflow/patches.h"
#include "workflow/recording.h"
#include "workflow/renewal.h"
#include "workflow/repairs.h"

#include <math.h>

/* How much a fuzzer's latest turn counts in its yield. The first finds the easy edges. */
#define LATEST_TURN_WEIGHT 0.75
#define MAX_FAILED_TURNS 3
#define EARLIEST_EXECUTION_SEC 0.001

static const struct {
    const char *name;
    Node redo;
    bool kept; /* false where steps read the edit back and then rewrite the file */
} edit_effects[] = {
    {"recipe.json", NODE_PREPARE, false}, {"system_packages.txt", NODE_PREPARE, true},
    {"PLAN.md", NODE_PLAN, false},        {"targets.json", NODE_SYNTHESIZE, true},
    {"api.json", NODE_SYNTHESIZE, false}, {"constraints.json", NODE_SYNTHESIZE, false},
};

static void record_build(JobState *state, const FinishedStep *step)
{
    Side side = node_side(step->node, step->input);
    if ((step->node == NODE_BUILD && side == SIDE_NONE) ||
        step->outcome->kind == OUTCOME_BUILD_FAILED)
        state->build_attempts++;
    /* The base is built by the same recipe. */
    if (step->node == NODE_PREPARE)
        state->base_folder = "";
    if (step->node != NODE_BUILD || side == SIDE_OPERATIONS)
        return;
    /* The new fuzzers are of the checkout as it is. */
    state_set_patched(state, NULL);
    state_replace(&state->next_fix, NULL);
    state->fuzzing_over = "";
    for (FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        fuzzer->retired = "";
        fuzzer->barren_turns = 0;
        fuzzer->rewritten = side == SIDE_RECORDING && state_is_operations(state, fuzzer->name);
    }
}

static void record_repair(JobState *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    RepairHistory *repairs = &state->repairs;
    repairs->attempts++;
    if (step->outcome->kind != OUTCOME_OK) {
        repairs->noop_streak++;
        return;
    }
    const char *rule = json_get_text(facts, "rule");
    g_autofree char *tried = g_strconcat(json_get_text(facts, "fingerprint"), " ", rule, NULL);
    repairs->repeated = json_has_text(repairs->fingerprints, tried);
    json_append(repairs->fingerprints, json_string(tried));
    json_append(repairs->rule_hits, json_string(rule));
    repairs->noop_streak = 0;
    state->due[NODE_BUILD] = true;
    if (g_str_equal(json_get_text(facts, "rebuild"), node_name(NODE_PREPARE)))
        state->due[NODE_PREPARE] = true;
}

/* One that has worked before may only have met a busy machine, and the job has time to go on. */
static bool gets_another_turn(const Situation *job, const FuzzerRecord *fuzzer)
{
    return job->spec.total_sec > 0 && !job->spec.fuzz_runs &&
           fuzzer->failed_turns < MIN(fuzzer->turns, MAX_FAILED_TURNS);
}

static void record_turn(const Situation *job, FuzzerRecord *fuzzer, const FinishedStep *step,
                        bool found_new_crash)
{
    const Json *facts = step->outcome->facts;
    double new_edges = json_get_number(facts, "new_edges");
    double rate = new_edges / fmax(step->seconds, 1);
    double hits = 0;
    json_each (crash, json_get(facts, "crashes"))
        hits += fmax(json_get_number(crash, "hits"), 1);
    bool has_failed = step->outcome->kind == OUTCOME_FUZZER_FAILED;
    fuzzer->turns++;
    fuzzer->rewritten = false;
    fuzzer->yield = LATEST_TURN_WEIGHT * rate + (1 - LATEST_TURN_WEIGHT) * fuzzer->yield;
    fuzzer->barren_turns = new_edges <= 0 && !found_new_crash ? fuzzer->barren_turns + 1 : 0;
    fuzzer->failed_turns = has_failed ? fuzzer->failed_turns + 1 : 0;
    fuzzer->crashing = hits > 0;
    fuzzer->blocked = hits > 0 && json_get_number(facts, "executions") <= hits;
    if (has_failed && !gets_another_turn(job, fuzzer))
        fuzzer->retired = RETIRED_AS_FAILED;
}

static FuzzerRecord *charge_fuzzing(JobState *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    double cpu_sec = json_get_number(facts, "cpu_sec");
    FuzzerRecord *fuzzer = state_add_fuzzer(state, json_get_text(step->input, "fuzzer"));
    fuzzer->cpu_sec += cpu_sec;
    fuzzer->wall_sec += step->seconds;
    fuzzer->executions += json_get_number(facts, "executions");
    state->timing.fuzz_cpu_sec += cpu_sec;
    state->charged_cpu_sec += cpu_sec;
    state->unmeasured = true;

    double at = json_get_number(facts, "first_execution_at");
    double after_sec = fmax(at - step->job_began_at, EARLIEST_EXECUTION_SEC);
    double *first_sec = &state->timing.first_execution_sec;
    if (at > 0 && (*first_sec == 0 || after_sec < *first_sec))
        *first_sec = after_sec;
    return fuzzer;
}

static void record_run(const Situation *job, const FinishedStep *step)
{
    JobState *state = job->state;
    const Json *facts = step->outcome->facts;
    FuzzerRecord *fuzzer = charge_fuzzing(state, step);
    if (json_get(facts, "detail"))
        state_replace(&fuzzer->detail, json_copy(json_get(facts, "detail")));

    bool found_new_crash = false;
    json_each (crash, json_get(facts, "crashes"))
        found_new_crash |= operations_take_crash(state, step->input, crash) ||
                           crashes_record(state, fuzzer->name, crash);
    if (step->outcome->kind == OUTCOME_OK || step->outcome->kind == OUTCOME_FUZZER_FAILED)
        record_turn(job, fuzzer, step, found_new_crash);
}

static void record_model(JobState *state, const Json *facts)
{
    const Json *usage = json_get(facts, "model_usage");
    json_each (count, usage)
        json_add_number(state->model_usage, json_key(count),
                        json_get_number(usage, json_key(count)));
    if (json_get(facts, "model_rests_until"))
        state->model_rests_until = json_get_number(facts, "model_rests_until");
}

/* A harness that is written without its plans, as by a repair, may make other calls. */
static void forget_plans(JobState *state, const char *source)
{
    g_autofree char *fuzzer = text_capture(source, "\\A(.*)\\.cc?\\z");
    g_autofree char *plans = fuzzer ? g_strconcat(fuzzer, PLAIN_SUFFIX, NULL) : NULL;
    if (plans)
        json_remove(state->sources, plans);
}

static void record_files(JobState *state, const FinishedStep *step)
{
    for (char *const *name = step->sources; name && *name; name++)
        forget_plans(state, *name);
    for (char *const *name = step->sources; name && *name; name++)
        json_set_text(state->sources, *name, step->folder);
    /* The job goes on after such an error, and needs what the node's earlier step left. */
    if (step->outcome->kind == OUTCOME_ERROR && node_side(step->node, step->input) != SIDE_NONE)
        return;
    LatestStep *latest = &state->latest[step->node];
    latest->folder = state_text(state, step->folder);
    latest->outcome = outcome_name(step->outcome->kind);
    state_replace(&latest->facts, json_copy(step->outcome->facts));
    /* These are kept elsewhere, and a later step that repeats the facts must not count them. */
    json_remove(latest->facts, "memory");
    json_remove(latest->facts, "model_usage");
}

static void record_facts(JobState *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const Json *finding = json_get(facts, "finding");
    if (step->node == NODE_PREPARE || step->node == NODE_BUILD)
        record_build(state, step);
    else if (step->node == NODE_FIX_BUILD && !repairs_go_on(step))
        record_repair(state, step);
    else if (step->node == NODE_TRIAGE && finding)
        crashes_record_finding(state, json_get_text(step->input, "signature"), finding);
    else if (step->node == NODE_MEASURE && node_side(step->node, step->input) == SIDE_NONE)
        state->unmeasured = false;
    if (step->node == NODE_TRIAGE && json_get(facts, "settled"))
        crashes_record_settled(state, step->input, json_get_bool(facts, "settled"));
}

static void record_unfinished(JobState *state, const FinishedStep *step)
{
    g_autoptr(Json) input = json_copy(step->input);
    if (step->node == NODE_TRIAGE && step->outcome->kind == OUTCOME_ERROR)
        json_set_text(input, "error", step->outcome->message);
    checkpoint_interrupt(state, step->node, input);
}

void checkpoint_record(const Situation *job, const FinishedStep *step)
{
    JobState *state = job->state;
    OutcomeKind kind = step->outcome->kind;
    state->timing.steps[step->node] += step->seconds;
    if (node_side(step->node, step->input) == SIDE_BASE) {
        state->base_folder = state_text(state, kind == OUTCOME_OK ? step->folder : "");
        return;
    }
    if (node_side(step->node, step->input) == SIDE_DETECTORS) {
        detectors_record(state, step);
        caveats_record(state, step);
        return;
    }
    if (step->node == NODE_RUN)
        record_run(job, step);
    else if (step->node == NODE_TRIAL)
        charge_fuzzing(state, step);
    record_model(state, step->outcome->facts);
    if (repairs_are_approved(step->input))
        state->approved_sec += step->seconds;
    /* The step that asked for a check is told of its error. */
    if (kind == OUTCOME_CANCELLED || (kind == OUTCOME_ERROR && step->node != NODE_CHECK))
        record_unfinished(state, step);
    if (kind == OUTCOME_CANCELLED)
        return;

    state->last_step = node_name(step->node);
    record_files(state, step);
    caveats_record(state, step);
    if (step->node == NODE_SYNTHESIZE)
        renewal_record(state, step->outcome->facts);
    if (kind == OUTCOME_OK)
        state->due[step->node] = false;
    if (kind != OUTCOME_ERROR)
        record_facts(state, step);
    if (step->node == NODE_FIX_CRASH && !repairs_go_on(step))
        patches_record(state, step);
    operations_record(state, step);
    recording_record(job, step);
}

void checkpoint_interrupt(JobState *state, Node node, const Json *input)
{
    /* Every other step follows from the rest of the state. */
    if (node == NODE_TRIAGE)
        json_append(state->untriaged, json_copy(input));
    else if (node == NODE_FIX_BUILD || node == NODE_FIX_CRASH || node == NODE_CHECK)
        repairs_interrupt(state, node, input);
}

void checkpoint_take_edits(JobState *state, const char *folder, char *const *names)
{
    for (; *names; names++) {
        bool kept = true;
        for (size_t i = 0; i < G_N_ELEMENTS(edit_effects); i++) {
            if (g_str_equal(edit_effects[i].name, *names)) {
                state->due[edit_effects[i].redo] = true;
                kept = edit_effects[i].kept;
            }
        }
        if (kept)
            json_set_bool(state->edited, *names, true);
        json_set_text(state->sources, *names, folder);
        state->due[NODE_BUILD] = true;
        state_replace(&state->next_repair, NULL);
    }
}
