#include "workflow/checkpoint.h"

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
    if (step->node == NODE_BUILD || step->outcome->kind == OUTCOME_BUILD_FAILED)
        json_add_number(state, "build_attempts", 1);
    if (step->node != NODE_BUILD)
        return;
    json_remove(state, "fuzzing_over");
    json_each (fuzzer, json_get(state, "fuzzers")) {
        json_remove(fuzzer, "retired");
        json_remove(fuzzer, "barren_turns");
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

static Json *find_finding(const Json *state, const char *id)
{
    json_each (finding, json_get(state, "findings")) {
        if (g_str_equal(json_get_text(finding, "id"), id))
            return finding;
    }
    return NULL;
}

/* A crash that is new waits in `untriaged` until the router starts its triage. */
static bool record_crash(Json *state, const char *fuzzer, const Json *crash)
{
    const char *signature = json_get_text(crash, "signature");
    double hits = fmax(json_get_number(crash, "hits"), 1);
    Json *crashes = json_ensure_object(state, "crashes");
    bool is_new = !json_get(crashes, signature);
    Json *known = json_ensure_object(crashes, signature);
    json_add_number(known, "hits", hits);

    Json *finding = find_finding(state, json_get_text(known, "finding"));
    if (finding)
        json_add_number(finding, "hits", hits);
    if (is_new) {
        Json *input = json_append(json_ensure_array(state, "untriaged"), json_copy(crash));
        json_remove(input, "hits");
        json_set_text(input, "fuzzer", fuzzer);
    }
    return is_new;
}

static void record_turn(Json *fuzzer, const FinishedStep *step, bool found_new_crash)
{
    const Json *facts = step->outcome->facts;
    double new_edges = json_get_number(facts, "new_edges");
    double rate = new_edges / fmax(step->seconds, 1);
    json_add_number(fuzzer, "turns", 1);
    json_set_number(fuzzer, "yield",
                    LATEST_TURN_WEIGHT * rate +
                        (1 - LATEST_TURN_WEIGHT) * json_get_number(fuzzer, "yield"));
    if (new_edges > 0 || found_new_crash)
        json_set_number(fuzzer, "barren_turns", 0);
    else
        json_add_number(fuzzer, "barren_turns", 1);
    json_set_bool(fuzzer, "crashing", json_length(json_get(facts, "crashes")) > 0);
    if (step->outcome->kind == OUTCOME_FUZZER_FAILED)
        json_set_text(fuzzer, "retired", "failed");
}

static void record_run(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    const char *name = json_get_text(step->input, "fuzzer");
    Json *fuzzer = json_ensure_object(json_ensure_object(state, "fuzzers"), name);
    json_add_number(fuzzer, "cpu_sec", json_get_number(facts, "cpu_sec"));
    json_add_number(fuzzer, "executions", json_get_number(facts, "executions"));
    if (json_get(facts, "detail"))
        json_set(fuzzer, "detail", json_copy(json_get(facts, "detail")));

    bool found_new_crash = false;
    json_each (crash, json_get(facts, "crashes")) {
        if (record_crash(state, name, crash)) {
            found_new_crash = true;
            json_append(json_ensure_array(fuzzer, "artifacts"),
                        json_copy(json_get(crash, "artifact")));
        }
    }
    if (step->outcome->kind == OUTCOME_OK || step->outcome->kind == OUTCOME_FUZZER_FAILED)
        record_turn(fuzzer, step, found_new_crash);

    Json *timing = json_ensure_object(state, "timing");
    json_add_number(timing, "fuzz_cpu_sec", json_get_number(facts, "cpu_sec"));
    json_add_number(state, "charged_cpu_sec", json_get_number(facts, "cpu_sec"));
    double first_at = json_get_number(facts, "first_execution_at");
    double first_sec = fmax(first_at - step->job_began_at, 0);
    if (first_at > 0 && (!json_get(timing, "first_execution_sec") ||
                         first_sec < json_get_number(timing, "first_execution_sec")))
        json_set_number(timing, "first_execution_sec", first_sec);
    json_set_bool(state, "unmeasured", true);
}

static void record_triage(Json *state, const FinishedStep *step)
{
    const Json *reported = json_get(step->outcome->facts, "finding");
    if (!reported)
        return;
    const char *id = json_get_text(reported, "id");
    Json *crash = json_ensure_object(json_ensure_object(state, "crashes"),
                                     json_get_text(step->input, "signature"));
    json_set_text(crash, "finding", id);

    /* Two signatures can be one finding. */
    Json *finding = find_finding(state, id);
    double hits = json_get_number(finding, "hits") + json_get_number(crash, "hits");
    if (!finding)
        finding = json_append(json_ensure_array(state, "findings"), json_object());
    json_update(finding, reported);
    json_set_number(finding, "hits", hits);
}

static void record_files(Json *state, const FinishedStep *step)
{
    Json *latest =
        json_set(json_ensure_object(state, "latest"), node_name(step->node), json_object());
    json_set_text(latest, "folder", step->folder);
    json_set_text(latest, "outcome", outcome_name(step->outcome->kind));
    json_set(latest, "facts", json_copy(step->outcome->facts));
    for (char *const *name = step->sources; name && *name; name++)
        json_set_text(json_ensure_object(state, "sources"), *name, step->folder);
}

void checkpoint_record(Json *state, const FinishedStep *step)
{
    OutcomeKind kind = step->outcome->kind;
    const char *name = node_name(step->node);
    json_add_number(json_ensure_object(json_ensure_object(state, "timing"), "steps"), name,
                    step->seconds);
    if (step->node == NODE_RUN)
        record_run(state, step);
    if (kind == OUTCOME_CANCELLED || kind == OUTCOME_ERROR)
        checkpoint_interrupt(state, step->node, step->input);
    if (kind == OUTCOME_CANCELLED)
        return;

    json_set_text(state, "last_step", name);
    record_files(state, step);
    if (kind == OUTCOME_OK)
        checkpoint_set_due(state, step->node, false);
    if (kind == OUTCOME_ERROR)
        return;

    if (step->node == NODE_PREPARE || step->node == NODE_BUILD)
        record_build(state, step);
    else if (step->node == NODE_FIX_BUILD)
        record_repair(state, step);
    else if (step->node == NODE_TRIAGE)
        record_triage(state, step);
    else if (step->node == NODE_MEASURE)
        json_remove(state, "unmeasured");
}

void checkpoint_interrupt(Json *state, Node node, const Json *input)
{
    /* Every other step follows from the rest of the state. */
    if (node == NODE_TRIAGE)
        json_append(json_ensure_array(state, "untriaged"), json_copy(input));
    else if (node == NODE_FIX_BUILD)
        json_set(state, "unfinished_repair", json_copy(input));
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
