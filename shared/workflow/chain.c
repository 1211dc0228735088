#include "workflow/chain.h"

#include "workflow/budget.h"
#include "workflow/candidate.h"
#include "workflow/recording.h"

#define MAX_AIMS 2
/* With less fuzzing ahead, an aim would not repay its coverage build. */
#define MIN_SEC_FOR_AIM 30.0
#define MIN_CPU_SEC_FOR_TRIAL_FUZZING 4.0
/* A trial with a count ends by that, and has a time only in case it gets stuck. */
#define COUNTED_TRIAL_SEC 300.0

static const struct TrialSize {
    double seconds;
    double fuzz_seconds;
    int runs; /* at most, in a job with a count */
} first_trial = {10, 3, 20000}, later_trial = {5, 1, 5000};

static bool has_waiting_crashes(const Json *state)
{
    return json_get(candidate_of(state), "crashes") != NULL;
}

bool chain_is_open(const Json *state)
{
    return candidate_stage(state) != STAGE_NONE || has_waiting_crashes(state);
}

bool chain_holds_candidate(const Json *state)
{
    return candidate_is_pending(state) || candidate_stage(state) == STAGE_TRIAL ||
           has_waiting_crashes(state);
}

static double fuzzing_ahead(const Situation *job)
{
    return MIN(budget_left_for_fuzzing(job), budget_cpu_left(job));
}

static double unpromised_cpu_sec(const Situation *job)
{
    double left = budget_cpu_left(job);
    json_each (step, job->open)
        left -= json_get_number(json_get(step, "input"), "cpu_seconds");
    return left;
}

static void start_trial(const Situation *job, Decision *decision)
{
    const Json *candidate = candidate_of(job->state);
    const struct TrialSize *size = candidate_is_accepted(job->state) ? &later_trial : &first_trial;
    bool may_fuzz = unpromised_cpu_sec(job) >= MIN_CPU_SEC_FOR_TRIAL_FUZZING;
    Json *input = decision_start(decision, NODE_TRIAL);
    json_set_text(input, "fuzzer", candidate_name(job->state));
    json_set_number(input, "seconds", size->seconds);
    json_set_number(input, "fuzz_seconds", may_fuzz ? size->fuzz_seconds : 0);
    if (job->spec.fuzz_runs) {
        json_set_number(input, "seconds", COUNTED_TRIAL_SEC);
        json_set_number(input, "fuzz_seconds", COUNTED_TRIAL_SEC);
        json_set_number(input, "runs", MIN(size->runs, job->spec.fuzz_runs));
    }
    if (candidate_stage(job->state) == STAGE_TRIAL && json_get(candidate, "proposals"))
        json_set_text(input, "proposals", json_get_text(candidate, "proposals"));
    if (has_waiting_crashes(job->state))
        json_set(input, "crashes", json_copy(json_get(candidate, "crashes")));
}

static void start_stage(const Situation *job, Stage stage, Decision *decision)
{
    const Json *errors = json_get(checkpoint_facts(job->state, NODE_BUILD), "candidate_errors");
    if (stage == STAGE_BUILD)
        json_set_bool(decision_start(decision, NODE_BUILD), "candidate", true);
    else if (stage == STAGE_REPAIR)
        json_set(decision_start(decision, NODE_SYNTHESIZE), "errors", json_copy(errors));
    else if (stage == STAGE_MEASURE)
        json_set_bool(decision_start(decision, NODE_MEASURE), "plateau", true);
    else if (stage == STAGE_AIM)
        json_set_bool(decision_start(decision, NODE_SYNTHESIZE), "aim", true);
}

static void consider_aim(const Situation *job)
{
    Json *candidate = candidate_of(job->state);
    if (json_get_bool(candidate, "plateau") && json_get_int(candidate, "aims") < MAX_AIMS &&
        candidate_is_accepted(job->state) && !job->spec.fuzz_runs &&
        !recording_is_pending(job->state) && fuzzing_ahead(job) >= MIN_SEC_FOR_AIM) {
        json_add_number(candidate, "aims", 1);
        candidate_set_stage(job->state, STAGE_MEASURE);
    }
    json_remove(candidate, "plateau");
}

/* Without a trial a crash may pass for a bug, so that may use the time that is held back. */
static bool has_time(const Situation *job, bool judges_crashes)
{
    double left = judges_crashes                      ? budget_left(job)
                  : candidate_is_accepted(job->state) ? fuzzing_ahead(job)
                                                      : budget_left_for_fuzzing(job);
    return left >= BUDGET_MIN_TURN_SEC;
}

void chain_advance(const Situation *job, Decision *decision)
{
    Json *state = job->state;
    if (!candidate_of(state) || situation_open(job, NODE_SYNTHESIZE, NULL) ||
        situation_open(job, NODE_BUILD, NULL) || situation_open(job, NODE_TRIAL, NULL))
        return;
    consider_aim(job);
    if (!chain_is_open(state))
        return;

    Stage stage = candidate_stage(state);
    bool judges_crashes = has_waiting_crashes(state) && candidate_is_accepted(state);
    bool tries = stage == STAGE_TRIAL || judges_crashes;
    if (tries ? situation_open(job, NODE_RUN, candidate_name(state))
              : situation_open(job, NODE_MEASURE, NULL))
        return;
    if (!has_time(job, judges_crashes) || (!tries && stage == STAGE_NONE))
        candidate_give_up(state, "the time budget ran out before it was ready");
    else if (tries)
        start_trial(job, decision);
    else
        start_stage(job, stage, decision);
}
