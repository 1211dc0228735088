#include "workflow/candidate.h"

#include "base/text.h"
#include "workflow/crashes.h"

#define MAX_REPAIRS 6
#define MAX_TRIALS_OF_SIGNATURE 3
/* A turn that adds less than this share of the edges has reached a plateau. */
#define PLATEAU_SHARE 0.005

static const char *const stage_names[] = {
    [STAGE_NONE] = "",
    [STAGE_BUILD] = "build",
    [STAGE_REPAIR] = "repair",
    [STAGE_TRIAL] = "trial",
    [STAGE_MEASURE] = "measure",
    [STAGE_AIM] = "aim",
    NULL,
};

Json *candidate_of(const Json *state)
{
    return json_get(state, "candidate");
}

const char *candidate_name(const Json *state)
{
    return json_get_text(candidate_of(state), "name");
}

bool candidate_is(const Json *state, const char *fuzzer)
{
    return candidate_of(state) && g_str_equal(candidate_name(state), fuzzer);
}

bool candidate_is_accepted(const Json *state)
{
    return json_get_bool(candidate_of(state), "accepted");
}

bool candidate_is_pending(const Json *state)
{
    return !candidate_is_accepted(state) && candidate_stage(state) != STAGE_NONE;
}

bool candidate_has_company(const Json *state)
{
    json_each (name, json_get(checkpoint_facts(state, NODE_BUILD), "fuzzers")) {
        if (!candidate_is(state, json_text(name)))
            return true;
    }
    return false;
}

Stage candidate_stage(const Json *state)
{
    const Json *candidate = candidate_of(state);
    int index = text_index(stage_names, json_get_text(candidate, "stage"));
    return index < 0 || json_get(candidate, "dropped") ? STAGE_NONE : (Stage)index;
}

void candidate_set_stage(Json *state, Stage stage)
{
    json_set_text(candidate_of(state), "stage", stage_names[stage]);
}

bool candidate_owns_step(Node node, const Json *input)
{
    return node == NODE_TRIAL || (node == NODE_BUILD && json_get(input, "candidate")) ||
           (node == NODE_SYNTHESIZE && (json_get(input, "errors") || json_get(input, "aim"))) ||
           (node == NODE_MEASURE && json_get(input, "plateau"));
}

bool candidate_wants_trial(const Json *state, const char *fuzzer, const char *signature)
{
    const Json *tried = json_get(json_get(candidate_of(state), "tried"), signature);
    return candidate_is(state, fuzzer) && !json_get_bool(tried, "standing") &&
           json_get_int(tried, "trials") < MAX_TRIALS_OF_SIGNATURE;
}

static Json *history_of(Json *state, const Json *crash)
{
    return json_ensure_object(json_ensure_object(candidate_of(state), "tried"),
                              json_get_text(crash, "signature"));
}

static bool has_signature(const Json *crashes, const char *signature)
{
    json_each (crash, crashes) {
        if (g_str_equal(json_get_text(crash, "signature"), signature))
            return true;
    }
    return false;
}

/* A waiting crash that is not among the `judged` goes to triage as any other fuzzer's would. */
static void release_crashes(Json *state, const Json *judged)
{
    json_each (crash, json_get(candidate_of(state), "crashes")) {
        json_add_number(history_of(state, crash), "trials", 1);
        if (!has_signature(judged, json_get_text(crash, "signature")))
            crashes_record(state, candidate_name(state), crash);
    }
    json_remove(candidate_of(state), "crashes");
}

void candidate_release_crashes(Json *state)
{
    release_crashes(state, NULL);
}

static void end_chain(Json *state, const char *reason)
{
    if (candidate_is_accepted(state))
        candidate_set_stage(state, STAGE_NONE);
    else
        json_set_text(candidate_of(state), "dropped", reason ? reason : "");
}

void candidate_give_up(Json *state, const char *reason)
{
    release_crashes(state, NULL);
    end_chain(state, reason);
}

static void forget(Json *state)
{
    if (candidate_of(state))
        release_crashes(state, NULL);
    json_remove(state, "candidate");
}

static void record_synthesis(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    bool is_first = !candidate_owns_step(step->node, step->input);
    if (is_first && !candidate_is(state, json_get_text(facts, "candidate")))
        forget(state);
    if (is_first && !*json_get_text(facts, "candidate"))
        return;

    Json *candidate = json_ensure_object(state, "candidate");
    json_set_text(candidate, "proposals", step->folder);
    if (json_get(step->input, "aim")) {
        candidate_set_stage(state, STAGE_TRIAL);
        return;
    }
    if (*json_get_text(facts, "candidate"))
        json_set_text(candidate, "name", json_get_text(facts, "candidate"));
    if (json_get(facts, "scouts"))
        json_set(candidate, "scouts", json_copy(json_get(facts, "scouts")));
    json_set_number(candidate, "repairs", is_first ? 0 : json_get_int(candidate, "repairs") + 1);
    json_remove(candidate, "accepted");
    candidate_set_stage(state, STAGE_BUILD);
}

/* With no other fuzzer to show that the recipe is sound, a bare symbol may be a missing library. */
static bool can_repair(const Json *state, const Json *errors)
{
    if (json_get_int(candidate_of(state), "repairs") >= MAX_REPAIRS)
        return false;
    json_each (error, errors) {
        bool is_of_template = *json_get_text(error, "symbol") == '<';
        if (json_get_int(error, "line") > 0 || is_of_template || candidate_has_company(state))
            return true;
    }
    return false;
}

static void record_build(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    json_remove(candidate_of(state), "accepted");
    json_remove(candidate_of(state), "dropped");
    candidate_set_stage(state, STAGE_BUILD);
    if (json_get_bool(facts, "deferred"))
        return;
    if (json_has_text(json_get(facts, "fuzzers"), candidate_name(state)))
        candidate_set_stage(state, STAGE_TRIAL);
    else if (step->outcome->kind == OUTCOME_OK)
        forget(state); /* the recipe no longer lists it */
    else if (can_repair(state, json_get(facts, "candidate_errors")))
        candidate_set_stage(state, STAGE_REPAIR);
    else
        candidate_give_up(state, step->outcome->message);
}

static void record_trial(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    Json *candidate = candidate_of(state);
    json_each (crash, json_get(facts, "crashes")) {
        if (json_get_bool(crash, "standing"))
            json_set_bool(history_of(state, crash), "standing", true);
        crashes_record(state, candidate_name(state), crash);
    }
    release_crashes(state, json_get(facts, "crashes"));
    json_set_bool(candidate, "accepted", true);
    if (json_get(facts, "completed"))
        json_set(candidate, "completed", json_copy(json_get(facts, "completed")));
    if (candidate_stage(state) != STAGE_TRIAL)
        return;

    candidate_set_stage(state, STAGE_NONE);
    json_remove(candidate, "proposals");
    /* New seeds may lift it off the plateau that retired it. */
    Json *fuzzer = json_get(json_get(state, "fuzzers"), candidate_name(state));
    json_remove(fuzzer, "retired");
    json_remove(fuzzer, "barren_turns");
}

static void record_turn(Json *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    double edges = json_get_number(json_get(facts, "detail"), "final_cov");
    bool is_flat = json_get_number(facts, "new_edges") < edges * PLATEAU_SHARE;
    json_set_bool(candidate_of(state), "plateau",
                  is_flat && candidate_stage(state) == STAGE_NONE &&
                      !json_get(candidate_of(state), "crashes"));
}

static void record_failure(Json *state, const FinishedStep *step)
{
    /* A trial of crashes and a step towards an aim may overlap, and neither ends the other. */
    bool is_trial = step->node == NODE_TRIAL;
    const Json *met = json_get(step->outcome->facts, "crashes");
    json_each (crash, met)
        crashes_record(state, candidate_name(state), crash);
    if (is_trial || !candidate_is_accepted(state))
        release_crashes(state, met);
    if (!is_trial || candidate_stage(state) == STAGE_TRIAL)
        end_chain(state, step->outcome->message);
}

void candidate_record(Json *state, const FinishedStep *step)
{
    OutcomeKind kind = step->outcome->kind;
    bool is_owned = candidate_owns_step(step->node, step->input);
    if (step->node == NODE_SYNTHESIZE && kind == OUTCOME_OK)
        record_synthesis(state, step);
    else if (!candidate_of(state))
        return;
    else if (step->node == NODE_BUILD && kind != OUTCOME_ERROR)
        record_build(state, step);
    else if (is_owned && kind != OUTCOME_OK)
        record_failure(state, step);
    else if (step->node == NODE_TRIAL)
        record_trial(state, step);
    else if (is_owned)
        candidate_set_stage(state, STAGE_AIM);
    else if (kind == OUTCOME_OK && step->node == NODE_RUN &&
             candidate_is(state, json_get_text(step->input, "fuzzer")))
        record_turn(state, step);
}
