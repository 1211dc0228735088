#include "workflow/router.h"

#include "workflow/checkpoint.h"
#include "workflow/conclusion.h"
#include "workflow/counted.h"
#include "workflow/detectors.h"
#include "workflow/operations.h"
#include "workflow/recording.h"
#include "workflow/renewal.h"
#include "workflow/repairs.h"
#include "workflow/rounds.h"
#include "workflow/starts.h"
#include "workflow/untriaged.h"

#define MAX_REPAIRS 8
#define ANY (-1)

/* What the end of a step means for the job. Which steps follow is for starts.c to say. */
typedef enum {
    GO_ON,
    FUZZ_ANYWAY, /* with the fuzzers that did build */
    REPAIR,
    FAIL,
    END,
} Effect;

typedef bool Guard(const Situation *job, const FinishedStep *step);

#define GUARD(name) \
    static bool name(const Situation *job G_GNUC_UNUSED, const FinishedStep *step G_GNUC_UNUSED)

GUARD(job_has_failed)
{
    return state_has_failed(job->state);
}

GUARD(machine_is_at_fault)
{
    if (step->outcome->kind == OUTCOME_ERROR)
        return fault_is_infrastructure(step->outcome->fault);
    return g_str_equal(json_get_text(step->outcome->facts, "kind"), "infra");
}

GUARD(ran_out_of_time)
{
    return step->outcome->fault == FAULT_OUT_OF_TIME;
}

GUARD(repair_goes_on)
{
    return repairs_go_on(step);
}

GUARD(repair_is_new)
{
    return !job->state->repairs.repeated &&
           json_length(job->state->repairs.fingerprints) <= MAX_REPAIRS;
}

GUARD(some_fuzzers_built)
{
    return g_str_equal(json_get_text(step->input, "failed"), node_name(NODE_BUILD)) &&
           (json_first(state_built(job->state)) ||
            json_get_bool(state_facts(job->state, NODE_BUILD), "deferred"));
}

bool router_can_do_without(const JobState *state, Node node, const Json *input)
{
    Side side = node_side(node, input);
    return side == SIDE_RECORDING || side == SIDE_DETECTORS ||
           (side == SIDE_OPERATIONS &&
            (operations_have_company(state) || state->operations.accepted));
}

GUARD(job_can_do_without)
{
    return step->outcome->kind != OUTCOME_CANCELLED &&
           router_can_do_without(job->state, step->node, step->input);
}

GUARD(operations_are_at_fault)
{
    return operations_stage(job->state) == OPERATIONS_TO_REPAIR;
}

GUARD(no_fuzzer_works)
{
    return rounds_all_failed(job->state) && !job->state->crashes &&
           !recording_is_ready(job->state) && !situation_open(job, NODE_RUN, NULL);
}

/* The first row that matches decides. With no reason, that of the step which starts is told. */
static const struct Ending {
    int node;
    int outcome;
    Guard *guard;
    Effect effect;
    const char *reason;
} endings[] = {
    /* clang-format off */
    {NODE_SUMMARY,   ANY,                   NULL,                    END,         "the job is over"},
    {ANY,            ANY,                   job_has_failed,          FAIL,        "the job is stopping"},
    {ANY,            ANY,                   repair_goes_on,          GO_ON,       NULL},

    {NODE_FIX_BUILD, OUTCOME_OK,            repair_is_new,           GO_ON,       "the recipe is repaired"},
    {NODE_FIX_BUILD, ANY,                   machine_is_at_fault,     FAIL,        "the machine is at fault"},
    {NODE_FIX_BUILD, ANY,                   some_fuzzers_built,      FUZZ_ANYWAY, "the other fuzzers go ahead"},
    {NODE_FIX_BUILD, OUTCOME_OK,            NULL,                    FAIL,        "the repairs go round in circles"},
    {NODE_FIX_BUILD, OUTCOME_UNREPAIRED,    NULL,                    FAIL,        "no repair applies"},
    {ANY,            OUTCOME_OK,            NULL,                    GO_ON,       NULL},

    {NODE_BUILD,     OUTCOME_BUILD_FAILED,  operations_are_at_fault, FUZZ_ANYWAY, "the operations harness is written again"},
    {ANY,            ANY,                   job_can_do_without,      GO_ON,       "the job goes on without this step"},
    {NODE_PREPARE,   OUTCOME_BUILD_FAILED,  NULL,                    REPAIR,      "the library did not build"},
    {NODE_BUILD,     OUTCOME_BUILD_FAILED,  NULL,                    REPAIR,      "a fuzzer did not build"},
    {NODE_RUN,       OUTCOME_FUZZER_FAILED, no_fuzzer_works,         REPAIR,      "every fuzzer fails without a crash"},
    {NODE_RUN,       OUTCOME_FUZZER_FAILED, NULL,                    GO_ON,       "a fuzzer failed"},
    {NODE_RUN,       OUTCOME_ERROR,         ran_out_of_time,         GO_ON,       "the budget cut a turn short"},
    {NODE_FIX_CRASH, OUTCOME_ERROR,         NULL,                    GO_ON,       "the finding goes without a patch"},
    {NODE_MEASURE,   OUTCOME_ERROR,         machine_is_at_fault,     FAIL,        "the machine is at fault"},
    {NODE_MEASURE,   OUTCOME_ERROR,         NULL,                    GO_ON,       "the reports go without coverage"},

    {ANY,            ANY,                   NULL,                    FAIL,        "the step failed"},
    /* clang-format on */
};

static const struct Ending *find_ending(const Situation *job, const FinishedStep *step)
{
    const struct Ending *row = endings;
    while ((row->node != ANY && row->node != (int)step->node) ||
           (row->outcome != ANY && row->outcome != (int)step->outcome->kind) ||
           (row->guard && !row->guard(job, step)))
        row++;
    return row;
}

/* The first failure is the job's; what follows from it is not. Texts may be NULL. */
static void note_failure(JobState *state, JobFailure failure)
{
    if (state_has_failed(state))
        return;
    bool has_message = failure.message && *failure.message;
    state->failure = (JobFailure){
        .step = state_text(state, failure.step),
        .message = state_text(state, has_message ? failure.message : "the step failed"),
        .build_error_kind = state_text(state, failure.build_error_kind),
        .build_error_code = state_text(state, failure.build_error_code),
        .run_error_kind = state_text(state, failure.run_error_kind),
    };
}

static void note_failed_repair(JobState *state, const FinishedStep *step)
{
    const Outcome *outcome = step->outcome;
    const char *cause = json_get_text(outcome->facts, "cause");
    g_autofree char *circling = g_strdup_printf(
        "%s. The repairs that were tried did not help. Correct fuzz/recipe.json and resume.",
        *cause ? cause : json_get_text(step->input, "message"));
    JobFailure failure = {json_get_text(step->input, "failed"),
                          outcome->kind == OUTCOME_OK ? circling : outcome->message};
    if (g_str_equal(failure.step, node_name(NODE_RUN))) {
        failure.run_error_kind = json_get_text(step->input, "run_error_kind");
        state->due[NODE_BUILD] = true;
    } else {
        failure.build_error_kind = json_get_text(outcome->facts, "kind");
        failure.build_error_code = json_get_text(outcome->facts, "code");
    }
    note_failure(state, failure);
}

static void note_failed_step(JobState *state, const FinishedStep *step)
{
    const Outcome *outcome = step->outcome;
    if (state_has_failed(state))
        return;
    if (step->node == NODE_FIX_BUILD && outcome->kind != OUTCOME_ERROR) {
        note_failed_repair(state, step);
        return;
    }
    JobFailure failure = {node_name(step->node), outcome->message};
    if (outcome->fault == FAULT_OUT_OF_TIME) {
        failure.run_error_kind = fault_name(FAULT_OUT_OF_TIME);
    } else if (fault_is_infrastructure(outcome->fault)) {
        failure.build_error_kind = "infra";
        failure.build_error_code = fault_name(outcome->fault);
    }
    if (step->node == NODE_RUN)
        failure.run_error_kind = "run_exception";
    note_failure(state, failure);
}

static void note_lack_of_fuzzing(JobState *state)
{
    const Json *detail = json_get(state_facts(state, NODE_RUN), "detail");
    JobFailure failure = {node_name(NODE_RUN),
                          "the time budget ran out before any fuzzer had run. Resume the job, or "
                          "give it more time.",
                          .run_error_kind = fault_name(FAULT_OUT_OF_TIME)};
    if (operations_have_company(state) && rounds_all_failed(state)) {
        failure.message = json_get_text(detail, "error");
        failure.run_error_kind = json_get_text(detail, "run_error_kind");
        state->due[NODE_BUILD] = true;
    }
    note_failure(state, failure);
    state->fuzzing_over = "";
}

/* A job that ends with too little to show has failed, and a resume fuzzes on. */
static void conclude(JobState *state)
{
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    if (!*conclusion.failure.message || state_has_failed(state))
        return;
    note_failure(state, conclusion.failure);
    rounds_reopen(state);
}

static void ask_for_repair(JobState *state, const FinishedStep *step)
{
    Json *input = json_object();
    json_set_text(input, "failed", node_name(step->node));
    json_set_text(input, "message", step->outcome->message);
    if (step->node == NODE_RUN)
        json_set_text(input, "run_error_kind",
                      json_get_text(json_get(step->outcome->facts, "detail"), "run_error_kind"));
    state_replace(&state->next_repair, input);
    state->due[NODE_BUILD] |= step->node == NODE_BUILD;
}

static bool is_in_setup(const Situation *job)
{
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++) {
        if (job->state->due[node])
            return true;
    }
    return repairs_hold_build(job);
}

/* Takes the job through its phases, as far as it can go. Returns why a step starts, or NULL. */
static const char *start_steps(const Situation *job, Json *open)
{
    JobState *state = job->state;
    if (state_has_failed(state)) {
        if (untriaged_can_be_judged(state))
            operations_release_crashes(state);
        return starts_apply(job, PHASE_STOPPING, open);
    }
    if (is_in_setup(job))
        return starts_apply(job, PHASE_SETUP, open);

    operations_review(job);
    recording_review(job);
    rounds_retire(job);
    detectors_review(job, starts_fuzzers_are_done(job));
    const char *reason = starts_apply(job, PHASE_FUZZING, open);
    if (!*state->fuzzing_over)
        state->fuzzing_over = job->spec.fuzz_runs ? counted_why_over(job) : rounds_why_over(job);
    if (!situation_is_idle(job))
        return reason;

    if (!conclusion_has_fuzzed(state) && conclusion_new_bugs(state->findings) == 0)
        note_lack_of_fuzzing(state);
    return starts_apply(job, PHASE_CLOSING, open);
}

void router_advance(const Situation *job, Decision *decision)
{
    decision->halt = state_has_failed(job->state) && !situation_is_idle(job);
    g_autoptr(Json) open = job->open ? json_copy(job->open) : json_array();
    Situation growing = *job;
    growing.open = open;
    const char *reason = decision->halt ? NULL : start_steps(&growing, open);
    for (int known = json_length(job->open); known > 0; known--)
        json_free(json_detach(open, json_first(open)));
    if (json_first(open))
        decision->next = g_steal_pointer(&open);
    if (!decision->reason)
        decision->reason = reason ? reason : "other steps are still open";
}

void router_route(const Situation *job, const FinishedStep *step, Decision *decision)
{
    JobState *state = job->state;
    checkpoint_record(job, step);
    const struct Ending *ending = find_ending(job, step);
    decision->reason = ending->reason;
    if (step->node == NODE_FIX_BUILD && ending->effect != GO_ON)
        state->repairs.terminal_reason = ending->reason;

    switch (ending->effect) {
    case END:
        if (step->outcome->kind != OUTCOME_OK)
            note_failed_step(state, step);
        conclude(state);
        decision->ends_job = true;
        return;
    case FAIL:
        note_failed_step(state, step);
        break;
    case REPAIR:
        ask_for_repair(state, step);
        break;
    case FUZZ_ANYWAY:
        state->due[NODE_PREPARE] = state->due[NODE_BUILD] = false;
        state_replace(&state->next_repair, NULL);
        break;
    case GO_ON:
        break;
    }
    Situation after = *job;
    after.ended = step;
    router_advance(&after, decision);
}

void router_begin(const Situation *job, Decision *decision)
{
    JobState *state = job->state;
    decision->reason = *state->last_step ? "the job is resumed" : "the job is accepted";
    state_clear_failure(state);
    state->charged_cpu_sec = state->approved_sec = state->model_rests_until = 0;
    json_each (crash, state->untriaged)
        json_remove(crash, "error");
    state->detection.is_over &= *state->fuzzing_over != '\0';
    state_replace(&state->repairs.fingerprints, json_array());
    state->repairs.terminal_reason = "";
    if (!*state->fuzzing_over)
        state->operations.dropped = "";

    if (renewal_is_needed(state))
        renewal_begin(state);
    router_advance(job, decision);
}

void router_extend(JobState *state)
{
    if (!*state->fuzzing_over)
        return;
    rounds_reopen(state);
    state->operations.reseedings = 0;
}

void router_renew(const Situation *job, Decision *decision)
{
    decision->reason = "the harnesses are of an earlier version";
    renewal_begin(job->state);
    router_advance(job, decision);
}

void router_cancel(const Situation *job, Decision *decision)
{
    decision->reason = ROUTER_CANCELLED;
    note_failure(job->state, (JobFailure){job->state->last_step, ROUTER_CANCELLED});
    job->state->failure.stopped = true;
    router_advance(job, decision);
}

void decision_clear(Decision *decision)
{
    g_clear_pointer(&decision->next, json_free);
}
