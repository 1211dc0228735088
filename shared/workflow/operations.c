#include "workflow/operations.h"

#include "workflow/budget.h"
#include "workflow/crashes.h"
#include "workflow/variant.h"

#define MAX_REPAIRS 6
#define MAX_TRIALS_OF_SIGNATURE 3
#define MAX_RESEEDINGS 2
/* A turn that adds less than this share of the edges has reached a plateau. */
#define PLATEAU_SHARE 0.005
/* With less fuzzing ahead, new seeds would not repay their coverage build. */
#define MIN_SEC_FOR_RESEEDING 30.0
#define MIN_CPU_SEC_FOR_TRIAL_FUZZING 4.0
/* A trial with a count ends by that, and has a time only in case it gets stuck. */
#define COUNTED_TRIAL_SEC 300.0

static const struct TrialSize {
    double seconds;
    double fuzz_seconds;
    int runs; /* at most, in a job with a count */
} first_trial = {20, 3, 20000}, later_trial = {5, 0, 5000};

OperationsStage operations_stage(const JobState *state)
{
    return *state->operations.dropped ? OPERATIONS_IDLE : state->operations.stage;
}

static bool has_waiting_crashes(const JobState *state)
{
    return json_first(state->operations.crashes) != NULL;
}

bool operations_are_pending(const JobState *state)
{
    return !state->operations.accepted && operations_stage(state) != OPERATIONS_IDLE;
}

bool operations_have_work(const JobState *state)
{
    return operations_stage(state) != OPERATIONS_IDLE || has_waiting_crashes(state);
}

bool operations_are_held(const JobState *state)
{
    return operations_are_pending(state) || operations_stage(state) == OPERATIONS_TO_TRY ||
           has_waiting_crashes(state);
}

bool operations_have_company(const JobState *state)
{
    json_each (name, state_built(state)) {
        if (!state_is_operations(state, json_text(name)))
            return true;
    }
    return false;
}

bool operations_cover(const JobState *state, const char *fuzzer)
{
    g_autofree char *harness = variant_harness(fuzzer);
    return json_has_text(state->operations.plain, harness);
}

bool operations_want_trial(const JobState *state, const char *fuzzer, const char *signature)
{
    const TrialRecord *tried = state_trials(state, signature);
    return state_is_operations(state, fuzzer) && !tried->incurable &&
           tried->trials < MAX_TRIALS_OF_SIGNATURE;
}

static Json *row_of(const Json *crashes, const char *signature)
{
    json_each (crash, crashes) {
        if (g_str_equal(json_get_text(crash, "signature"), signature))
            return crash;
    }
    return NULL;
}

static bool began_before_trial(const JobState *state, const Json *turn)
{
    return json_get_int(turn, "round") <= state->operations.tried_in_round;
}

bool operations_take_crash(JobState *state, const Json *turn, const Json *crash)
{
    const char *signature = json_get_text(crash, "signature");
    /* Under older constraints, a crash that comes again does not show that the new ones fail. */
    bool is_stale = began_before_trial(state, turn) && *state_crash(state, signature)->name;
    if (is_stale || !operations_want_trial(state, json_get_text(turn, "fuzzer"), signature))
        return false;
    Json *waiting = row_of(state->operations.crashes, signature);
    if (waiting)
        json_add_number(waiting, "hits", json_get_number(crash, "hits"));
    else
        json_append(state->operations.crashes, json_copy(crash));
    return true;
}

/*
 * A waiting crash that is not among the `judged` goes to triage as any other fuzzer's would. One
 * that came after the `trial` began, which is a step's input or NULL, waits for the next.
 */
static void release_crashes(JobState *state, const Json *trial, const Json *judged)
{
    Json *later = json_array();
    json_each (crash, state->operations.crashes) {
        const char *signature = json_get_text(crash, "signature");
        bool is_judged = row_of(judged, signature) != NULL;
        if (trial && !is_judged && !row_of(json_get(trial, "crashes"), signature)) {
            json_append(later, json_copy(crash));
            continue;
        }
        state_add_trials(state, signature)->trials++;
        /* The trial has counted the one hit that it was given. */
        json_add_number(crash, "hits", -is_judged);
        if (!is_judged || json_get_number(crash, "hits") > 0)
            crashes_record(state, state->operations.name, crash);
    }
    state_replace(&state->operations.crashes, later);
}

void operations_release_crashes(JobState *state)
{
    release_crashes(state, NULL, NULL);
}

/* One that is not accepted yet is dropped. */
static void end_work(JobState *state, const char *reason)
{
    if (state->operations.accepted)
        state->operations.stage = OPERATIONS_IDLE;
    else
        state->operations.dropped = state_text(state, reason && *reason ? reason : "a step failed");
}

static void give_up(JobState *state, const char *reason)
{
    operations_release_crashes(state);
    end_work(state, reason);
}

static void forget(JobState *state)
{
    operations_release_crashes(state);
    state_clear_operations(state);
}

static void take_list(Json **field, const Json *facts, const char *key)
{
    if (json_is_array(json_get(facts, key)))
        state_replace(field, json_copy(json_get(facts, key)));
}

static void record_synthesis(JobState *state, const FinishedStep *step)
{
    OperationsHarness *harness = &state->operations;
    const char *name = json_get_text(step->outcome->facts, FACT_OPERATIONS);
    bool is_afresh = node_side(step->node, step->input) != SIDE_OPERATIONS;
    if (is_afresh && !state_is_operations(state, name))
        forget(state);
    if (is_afresh && !*name)
        return;

    harness->proposals = state_text(state, step->folder);
    if (json_get(step->input, INPUT_RESEED)) {
        harness->stage = OPERATIONS_TO_TRY;
        return;
    }
    if (*name)
        harness->name = state_text(state, name);
    take_list(&harness->plain, step->outcome->facts, FACT_PLAIN);
    harness->repairs = is_afresh ? 0 : harness->repairs + 1;
    harness->accepted = false;
    harness->stage = OPERATIONS_TO_BUILD;
}

/* With no other fuzzer to show that the recipe is sound, a bare symbol may be a missing library. */
static bool can_repair(const JobState *state, const Json *errors)
{
    json_each (error, state->operations.repairs < MAX_REPAIRS ? errors : NULL) {
        bool is_of_template = *json_get_text(error, "symbol") == '<';
        if (json_get_int(error, "line") > 0 || is_of_template || operations_have_company(state))
            return true;
    }
    return false;
}

static void record_build(JobState *state, const FinishedStep *step)
{
    OperationsHarness *harness = &state->operations;
    const Json *facts = step->outcome->facts;
    harness->accepted = false;
    harness->dropped = "";
    harness->stage = OPERATIONS_TO_BUILD;
    if (json_get_bool(facts, "deferred"))
        return;
    if (json_has_text(json_get(facts, "fuzzers"), harness->name))
        harness->stage = OPERATIONS_TO_TRY;
    else if (step->outcome->kind == OUTCOME_OK)
        forget(state); /* the recipe no longer lists it */
    else if (can_repair(state, json_get(facts, FACT_OPERATIONS_ERRORS)))
        harness->stage = OPERATIONS_TO_REPAIR;
    else
        give_up(state, step->outcome->message);
}

static void record_trial(JobState *state, const FinishedStep *step)
{
    OperationsHarness *harness = &state->operations;
    const Json *facts = step->outcome->facts;
    json_each (crash, json_get(facts, "crashes")) {
        if (json_get_bool(crash, FACT_INCURABLE))
            state_add_trials(state, json_get_text(crash, "signature"))->incurable = true;
        crashes_record(state, harness->name, crash);
    }
    release_crashes(state, step->input, json_get(facts, "crashes"));
    harness->tried_in_round = state_round(state);
    harness->accepted = true;
    take_list(&harness->completed, facts, "completed");
    if (operations_stage(state) != OPERATIONS_TO_TRY)
        return;

    harness->stage = OPERATIONS_IDLE;
    harness->proposals = "";
    /* New seeds may lift it off the plateau that retired it. */
    FuzzerRecord *fuzzer = state_add_fuzzer(state, harness->name);
    fuzzer->retired = "";
    fuzzer->barren_turns = 0;
}

static void record_turn(JobState *state, const FinishedStep *step)
{
    const Json *facts = step->outcome->facts;
    double edges = json_get_number(json_get(facts, "detail"), "final_cov");
    state->operations.plateau = json_get_number(facts, "new_edges") < edges * PLATEAU_SHARE &&
                                !operations_have_work(state) &&
                                !began_before_trial(state, step->input);
}

static void record_failure(JobState *state, const FinishedStep *step)
{
    /* A trial of crashes and a step of a reseeding may overlap, and neither ends the other. */
    bool is_trial = step->node == NODE_TRIAL;
    const Json *met = json_get(step->outcome->facts, "crashes");
    json_each (crash, met)
        crashes_record(state, state->operations.name, crash);
    if (is_trial || !state->operations.accepted)
        release_crashes(state, state->operations.accepted ? step->input : NULL, met);
    if (!is_trial || operations_stage(state) == OPERATIONS_TO_TRY)
        end_work(state, step->outcome->message);
}

void operations_record(JobState *state, const FinishedStep *step)
{
    OutcomeKind kind = step->outcome->kind;
    bool is_own = node_side(step->node, step->input) == SIDE_OPERATIONS;
    if (step->node == NODE_SYNTHESIZE && kind == OUTCOME_OK)
        record_synthesis(state, step);
    else if (!*state->operations.name)
        return;
    else if (step->node == NODE_BUILD && kind != OUTCOME_ERROR)
        record_build(state, step);
    else if (is_own && kind != OUTCOME_OK)
        record_failure(state, step);
    else if (step->node == NODE_TRIAL)
        record_trial(state, step);
    else if (is_own)
        state->operations.stage = OPERATIONS_TO_RESEED;
    else if (kind == OUTCOME_OK && step->node == NODE_RUN &&
             state_is_operations(state, json_get_text(step->input, "fuzzer")))
        record_turn(state, step);
}

static bool judges_crashes(const JobState *state)
{
    return has_waiting_crashes(state) && state->operations.accepted;
}

static OperationsStage wanted_stage(const JobState *state)
{
    return judges_crashes(state) ? OPERATIONS_TO_TRY : operations_stage(state);
}

static bool must_wait(const Situation *job)
{
    return situation_is_making_harnesses(job) || (wanted_stage(job->state) != OPERATIONS_TO_TRY &&
                                                  situation_open(job, NODE_MEASURE, NULL));
}

OperationsStage operations_next(const Situation *job)
{
    return must_wait(job) ? OPERATIONS_IDLE : wanted_stage(job->state);
}

void operations_review(const Situation *job)
{
    JobState *state = job->state;
    OperationsHarness *harness = &state->operations;
    if (situation_is_making_harnesses(job))
        return;
    double ahead = MIN(budget_left_for_fuzzing(job), budget_cpu_left(job));
    if (harness->plateau && harness->accepted && harness->reseedings < MAX_RESEEDINGS &&
        !job->spec.fuzz_runs && !state_awaits_recording(state) && ahead >= MIN_SEC_FOR_RESEEDING) {
        harness->reseedings++;
        harness->stage = OPERATIONS_TO_MEASURE;
    }
    harness->plateau = false;

    /* Without a trial a crash may pass for a bug, so that may use the time that is held back. */
    double left = judges_crashes(state) ? budget_left(job)
                  : harness->accepted   ? ahead
                                        : budget_left_for_fuzzing(job);
    if (operations_have_work(state) && !must_wait(job) &&
        (left < BUDGET_MIN_TURN_SEC || wanted_stage(state) == OPERATIONS_IDLE))
        give_up(state, "the time budget ran out before it was ready");
}

static double unpromised_cpu_sec(const Situation *job)
{
    double left = budget_cpu_left(job);
    json_each (step, job->open)
        left -= json_get_number(json_get(step, "input"), "cpu_seconds");
    return left;
}

Json *operations_trial_input(const Situation *job)
{
    const OperationsHarness *harness = &job->state->operations;
    const struct TrialSize *size = harness->accepted ? &later_trial : &first_trial;
    bool may_fuzz = unpromised_cpu_sec(job) >= MIN_CPU_SEC_FOR_TRIAL_FUZZING;
    Json *input = json_object();
    json_set_text(input, "fuzzer", harness->name);
    json_set_number(input, "seconds", size->seconds);
    json_set_number(input, "fuzz_seconds", may_fuzz ? size->fuzz_seconds : 0);
    if (job->spec.fuzz_runs) {
        json_set_number(input, "seconds", COUNTED_TRIAL_SEC);
        json_set_number(input, "fuzz_seconds", COUNTED_TRIAL_SEC);
        json_set_number(input, "runs", MIN(size->runs, job->spec.fuzz_runs));
    }
    if (operations_stage(job->state) == OPERATIONS_TO_TRY && *harness->proposals)
        json_set_text(input, "proposals", harness->proposals);
    if (has_waiting_crashes(job->state))
        json_set(input, "crashes", json_copy(harness->crashes));
    return input;
}

Json *operations_repair_input(const Situation *job)
{
    const Json *built = state_facts(job->state, NODE_BUILD);
    Json *input = json_object();
    json_set(input, "errors", json_copy(json_get(built, FACT_OPERATIONS_ERRORS)));
    return input;
}
