#include "workflow/checkpoint.h"

#include "base/filename.h"
#include "base/text.h"
#include "workflow/candidate.h"
#include "workflow/caveats.h"
#include "workflow/crashes.h"
#include "workflow/errand.h"
#include "workflow/patches.h"
#include "workflow/recording.h"
#include "workflow/renewal.h"

#include <math.h>

/* How much a fuzzer's latest turn counts in its yield. The first finds the easy edges. */
#define LATEST_TURN_WEIGHT 0.75

static const struct {
    const char *name;
    Node redo;
    bool kept; /* false where steps read the edit back and then rewrite the file */
} edit_effects[] = {
    {"recipe.json", NODE_PREPARE, false}, {"system_packages.txt", NODE_PREPARE, true},
    {"PLAN.md", NODE_PLAN, false},        {"targets.json", NODE_SYNTHESIZE, true},
    {"api.json", NODE_SYNTHESIZE, false}, {"constraints.json", NODE_SYNTHESIZE, false},
};

Json *checkpoint_new(void)
{
    Json *state = json_object();
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++)
        checkpoint_set_due(state, node, true);
    return state;
}

bool checkpoint_is_due(const Json *state, Node node)
{
    return json_get_bool(json_get(state, "due"), node_name(node));
}

void checkpoint_set_due(Json *state, Node node, bool due)
{
    Json *nodes = json_ensure_object(state, "due");
    if (due)
        json_set_bool(nodes, node_name(node), true);
    else
        json_remove(nodes, node_name(node));
}

const Json *checkpoint_facts(const Json *state, Node node)
{
    return json_get(json_get(json_get(state, "latest"), node_name(node)), "facts");
}

bool checkpoint_keeps(const Json *state, const char *name)
{
    return json_get_bool(json_get(state, "edited"), name);
}

static void record_build(Json *state, const FinishedStep *step)
{
    bool replaces_fuzzers =
        step->node == NODE_BUILD && !candidate_owns_step(step->node, step->input);
    bool is_recorded = recording_owns_step(step->node, step->input);
    if ((replaces_fuzzers && !is_recorded) || step->outcome->kind == OUTCOME_BUILD_FAILED)
        json_add_number(state, "build_attempts", 1);
    if (!replaces_fuzzers)
        return;
    /* The new fuzzers are of the checkout as it is. */
    json_remove(state, "patched");
    json_remove(state, "unfinished_fix");
    json_remove(state, "fuzzing_over");
    json_each (fuzzer, json_get(state, "fuzzers")) {
        json_remove(fuzzer, "retired");
        json_remove(fuzzer, "barren_turns");
        if (is_recorded && candidate_is(state, json_key(fuzzer)))
            json_set_bool(fuzzer, "rewritten", true);
    }
}

static void record_repair(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    Json *repairs = json_ensure_object(state, "repairs");
    json_add_number(repairs, "attempts", 1);
    if (step->outcome->kind != OUTCOME_OK) {
        json_add_number(repairs, "noop_streak", 1);
        return;
    }
    const char *rule = json_get_text(facts, "rule");
    g_autofree char *tried = g_strconcat(json_get_text(facts, "fingerprint"), " ", rule, NULL);
    json_set_bool(repairs, "repeated", json_has_text(json_get(repairs, "fingerprints"), tried));
    json_append(json_ensure_array(repairs, "fingerprints"), json_string(tried));
    json_append(json_ensure_array(repairs, "rule_hits"), json_string(rule));
    json_set_number(repairs, "noop_streak", 0);
    checkpoint_set_due(state, NODE_BUILD, true);
    if (g_str_equal(json_get_text(facts, "rebuild"), node_name(NODE_PREPARE)))
        checkpoint_set_due(state, NODE_PREPARE, true);
}

static void record_turn(Json *fuzzer, const FinishedStep *step, bool found_new_crash)
{
    const Json *facts = step->outcome->facts;
    double new_edges = json_get_number(facts, "new_edges");
    double rate = new_edges / fmax(step->seconds, 1);
    json_add_number(fuzzer, "turns", 1);
    json_remove(fuzzer, "rewritten");
    json_set_number(fuzzer, "yield",
                    LATEST_TURN_WEIGHT * rate +
                        (1 - LATEST_TURN_WEIGHT) * json_get_number(fuzzer, "yield"));
    bool is_barren = new_edges <= 0 && !found_new_crash;
    int earlier = json_get_int(fuzzer, "barren_turns");
    json_set_number(fuzzer, "barren_turns", is_barren ? earlier + 1 : 0);
    json_set_number(fuzzer, "barren_sec",
                    (earlier ? json_get_number(fuzzer, "barren_sec") : 0) + step->seconds);
    json_set_bool(fuzzer, "crashing", json_length(json_get(facts, "crashes")) > 0);
    if (step->outcome->kind == OUTCOME_FUZZER_FAILED)
        json_set_text(fuzzer, "retired", "failed");
}

/* Returns the fuzzer's record. */
static Json *charge_fuzzing(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const char *name = json_get_text(step->input, "fuzzer");
    Json *fuzzer = json_ensure_object(json_ensure_object(state, "fuzzers"), name);
    json_add_number(fuzzer, "cpu_sec", json_get_number(facts, "cpu_sec"));
    json_add_number(fuzzer, "wall_sec", step->seconds);
    json_add_number(fuzzer, "executions", json_get_number(facts, "executions"));

    Json *timing = json_ensure_object(state, "timing");
    json_add_number(timing, "fuzz_cpu_sec", json_get_number(facts, "cpu_sec"));
    json_add_number(state, "charged_cpu_sec", json_get_number(facts, "cpu_sec"));
    double first_at = json_get_number(facts, "first_execution_at");
    double first_sec = fmax(first_at - step->job_began_at, 0);
    if (first_at > 0 && (!json_get(timing, "first_execution_sec") ||
                         first_sec < json_get_number(timing, "first_execution_sec")))
        json_set_number(timing, "first_execution_sec", first_sec);
    json_set_bool(state, "unmeasured", true);
    return fuzzer;
}

static void record_run(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const char *name = json_get_text(step->input, "fuzzer");
    Json *fuzzer = charge_fuzzing(state, step);
    if (json_get(facts, "detail"))
        json_set(fuzzer, "detail", json_copy(json_get(facts, "detail")));

    bool found_new_crash = false;
    json_each (crash, json_get(facts, "crashes")) {
        bool waits = candidate_wants_trial(state, name, json_get_text(crash, "signature"));
        if (waits)
            json_append(json_ensure_array(candidate_of(state), "crashes"), json_copy(crash));
        found_new_crash |= waits || crashes_record(state, name, crash);
    }
    if (step->outcome->kind == OUTCOME_OK || step->outcome->kind == OUTCOME_FUZZER_FAILED)
        record_turn(fuzzer, step, found_new_crash);
}

/* A harness that is written without its plans, as by a repair, may make other calls. */
static void forget_plans(Json *state, const char *source)
{
    g_autofree char *fuzzer = text_capture(source, "\\A(.*)\\.cc?\\z");
    g_autofree char *plans = fuzzer ? g_strconcat(fuzzer, PLAIN_SUFFIX, NULL) : NULL;
    if (plans)
        json_remove(json_get(state, "sources"), plans);
}

static void record_files(Json *state, const FinishedStep *step)
{
    for (char *const *name = step->sources; name && *name; name++)
        forget_plans(state, *name);
    for (char *const *name = step->sources; name && *name; name++)
        json_set_text(json_ensure_object(state, "sources"), *name, step->folder);
    /* The job goes on after such an error, and needs what the node's earlier step left. */
    if (step->outcome->kind == OUTCOME_ERROR && (candidate_owns_step(step->node, step->input) ||
                                                 recording_owns_step(step->node, step->input)))
        return;
    Json *latest =
        json_set(json_ensure_object(state, "latest"), node_name(step->node), json_object());
    json_set_text(latest, "folder", step->folder);
    json_set_text(latest, "outcome", outcome_name(step->outcome->kind));
    Json *facts = json_set(latest, "facts", json_copy(step->outcome->facts));
    /* These are kept elsewhere, and a later step that repeats the facts must not count them. */
    json_remove(facts, "memory");
    json_remove(facts, "model_usage");
}

static void record_facts(Json *state, const FinishedStep *step)
{
    const Json *finding = json_get(step->outcome->facts, "finding");
    if (step->node == NODE_PREPARE || step->node == NODE_BUILD)
        record_build(state, step);
    else if (step->node == NODE_FIX_BUILD && !errand_goes_on(step))
        record_repair(state, step);
    else if (step->node == NODE_TRIAGE && finding)
        crashes_record_finding(state, json_get_text(step->input, "signature"), finding);
    else if (step->node == NODE_MEASURE && !candidate_owns_step(step->node, step->input))
        json_remove(state, "unmeasured");
    if (step->node == NODE_TRIAGE && json_get(step->outcome->facts, "settled"))
        crashes_record_standing(state, step->input, json_get_bool(step->outcome->facts, "settled"));
}

static void record_unfinished(Json *state, const FinishedStep *step)
{
    g_autoptr(Json) input = json_copy(step->input);
    if (step->node == NODE_TRIAGE && step->outcome->kind == OUTCOME_ERROR)
        json_set_text(input, "error", step->outcome->message);
    checkpoint_interrupt(state, step->node, input);
}

void checkpoint_record(Json *state, const FinishedStep *step)
{
    OutcomeKind kind = step->outcome->kind;
    const char *name = node_name(step->node);
    json_add_number(json_ensure_object(json_ensure_object(state, "timing"), "steps"), name,
                    step->seconds);
    if (step->node == NODE_RUN)
        record_run(state, step);
    else if (step->node == NODE_TRIAL)
        charge_fuzzing(state, step);
    errand_record_model(state, step->outcome->facts);
    if (errand_is_approved(step->input))
        json_add_number(state, "approved_sec", step->seconds);
    /* The step that asked for a check is told of its error. */
    if (kind == OUTCOME_CANCELLED || (kind == OUTCOME_ERROR && step->node != NODE_CHECK))
        record_unfinished(state, step);
    if (kind == OUTCOME_CANCELLED)
        return;

    json_set_text(state, "last_step", name);
    record_files(state, step);
    caveats_record(state, step);
    if (step->node == NODE_SYNTHESIZE)
        renewal_record(state, step->outcome->facts);
    if (kind == OUTCOME_OK)
        checkpoint_set_due(state, step->node, false);
    if (kind != OUTCOME_ERROR)
        record_facts(state, step);
    if (step->node == NODE_FIX_CRASH && !errand_goes_on(step))
        patches_record(state, step);
    candidate_record(state, step);
}

void checkpoint_interrupt(Json *state, Node node, const Json *input)
{
    /* Every other step follows from the rest of the state. */
    if (node == NODE_TRIAGE)
        json_append(json_ensure_array(state, "untriaged"), json_copy(input));
    else if (node == NODE_FIX_BUILD || node == NODE_FIX_CRASH || node == NODE_CHECK)
        errand_interrupt(state, node, input);
}

void checkpoint_take_edits(Json *state, const char *folder, char *const *names)
{
    for (; *names; names++) {
        bool kept = true;
        for (size_t i = 0; i < G_N_ELEMENTS(edit_effects); i++) {
            if (g_str_equal(edit_effects[i].name, *names)) {
                checkpoint_set_due(state, edit_effects[i].redo, true);
                kept = edit_effects[i].kept;
            }
        }
        if (kept)
            json_set_bool(json_ensure_object(state, "edited"), *names, true);
        json_set_text(json_ensure_object(state, "sources"), *names, folder);
        checkpoint_set_due(state, NODE_BUILD, true);
        json_remove(state, "unfinished_repair");
    }
}
