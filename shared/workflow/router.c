#include "workflow/router.h"

#include "workflow/candidate.h"
#include "workflow/chain.h"
#include "workflow/conclusion.h"
#include "workflow/counted.h"
#include "workflow/crashes.h"
#include "workflow/errand.h"
#include "workflow/patches.h"
#include "workflow/recording.h"
#include "workflow/renewal.h"
#include "workflow/rounds.h"

#define MAX_REPAIRS 8

/* Besides the nodes, a row can lead to these. */
enum {
    ANY = -1,
    TO_FUZZING = NODE_COUNT, /* triage, the chain and rounds; after those, measure and summary */
    TO_FAILURE,              /* halt the open steps, then summary */
    TO_ERRAND,               /* the check or approval that a repair awaits, and back */
    TO_CHECKPOINT,           /* the first step that is due */
    TO_NOTHING,
    TO_END,
};

typedef bool Guard(const Situation *job, const FinishedStep *step);

#define GUARD(name) \
    static bool name(const Situation *job G_GNUC_UNUSED, const FinishedStep *step G_GNUC_UNUSED)

GUARD(job_has_failed)
{
    return json_get(job->state, "failure") != NULL;
}

GUARD(prepare_is_due)
{
    return checkpoint_is_due(job->state, NODE_PREPARE);
}

GUARD(plan_is_due)
{
    return checkpoint_is_due(job->state, NODE_PLAN);
}

GUARD(harnesses_are_due)
{
    return checkpoint_is_due(job->state, NODE_SYNTHESIZE);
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

GUARD(repair_is_new)
{
    const Json *repairs = json_get(job->state, "repairs");
    return !json_get_bool(repairs, "repeated") &&
           json_length(json_get(repairs, "fingerprints")) <= MAX_REPAIRS;
}

GUARD(new_repair_of_library)
{
    return repair_is_new(job, step) && prepare_is_due(job, step);
}

GUARD(some_fuzzers_built)
{
    const Json *built = checkpoint_facts(job->state, NODE_BUILD);
    return g_str_equal(json_get_text(step->input, "failed"), node_name(NODE_BUILD)) &&
           (json_length(json_get(built, "fuzzers")) > 0 || json_get_bool(built, "deferred"));
}

GUARD(repair_goes_on)
{
    return errand_goes_on(step);
}

GUARD(in_chain)
{
    return candidate_owns_step(step->node, step->input);
}

GUARD(uses_recording)
{
    return recording_owns_step(step->node, step->input) && step->outcome->kind != OUTCOME_CANCELLED;
}

GUARD(observed_first)
{
    return uses_recording(job, step) && checkpoint_is_due(job->state, NODE_BUILD) &&
           !json_first(job->open);
}

GUARD(observed_early)
{
    const Json *check = situation_open(job, NODE_CHECK, NULL);
    return uses_recording(job, step) &&
           (checkpoint_is_due(job->state, NODE_BUILD) ||
            situation_open(job, NODE_FIX_BUILD, NULL) || (check && !json_get(check, "finding")));
}

GUARD(job_can_do_without)
{
    return in_chain(job, step) &&
           (candidate_has_company(job->state) || candidate_is_accepted(job->state));
}

GUARD(candidate_is_at_fault)
{
    return candidate_stage(job->state) == STAGE_REPAIR;
}

GUARD(no_fuzzer_works)
{
    return rounds_all_failed(job->state) && !json_get(job->state, "crashes") &&
           !recording_is_ready(job->state);
}

/* The first row that matches decides. */
static const struct Route {
    int from;
    int outcome;
    Guard *guard;
    int to;
    const char *reason;
} routes[] = {
    /* clang-format off */
    {NODE_SUMMARY,    ANY,                   NULL,                  TO_END,          "the job is over"},
    {ANY,             ANY,                   job_has_failed,        TO_FAILURE,      "the job is stopping"},

    {NODE_CHECK,      ANY,                   repair_goes_on,        TO_ERRAND,       "the check has an answer"},
    {ANY,             ANY,                   repair_goes_on,        TO_ERRAND,       "the repair waits for an answer"},
    {NODE_FIX_CRASH,  OUTCOME_OK,            NULL,                  TO_FUZZING,      "a fix round is over"},
    {NODE_FIX_CRASH,  OUTCOME_ERROR,         NULL,                  TO_FUZZING,      "the finding goes without a patch"},

    {NODE_OBSERVE,    ANY,                   observed_first,        TO_CHECKPOINT,   "the recording is over"},
    {NODE_OBSERVE,    ANY,                   observed_early,        TO_NOTHING,      "the recording is over"},
    {ANY,             ANY,                   uses_recording,        TO_FUZZING,      "the recording is a step further"},

    {ANY,             OUTCOME_OK,            in_chain,              TO_FUZZING,      "the candidate is a step further"},
    {NODE_BUILD,      OUTCOME_BUILD_FAILED,  candidate_is_at_fault, TO_FUZZING,      "the candidate is written again"},
    {NODE_BUILD,      OUTCOME_BUILD_FAILED,  job_can_do_without,    TO_FUZZING,      "the others go ahead without the candidate"},
    {ANY,             OUTCOME_ERROR,         job_can_do_without,    TO_FUZZING,      "fuzzing goes on without this step"},

    {NODE_INIT,       OUTCOME_OK,            NULL,                  NODE_PREPARE,    "the source is fetched"},
    {NODE_PREPARE,    OUTCOME_OK,            plan_is_due,           NODE_PLAN,       "the library is built"},
    {NODE_PREPARE,    OUTCOME_OK,            harnesses_are_due,     NODE_SYNTHESIZE, "the library is rebuilt"},
    {NODE_PREPARE,    OUTCOME_OK,            NULL,                  NODE_BUILD,      "the library is rebuilt"},
    {NODE_PREPARE,    OUTCOME_BUILD_FAILED,  NULL,                  NODE_FIX_BUILD,  "the library did not build"},
    {NODE_PLAN,       OUTCOME_OK,            harnesses_are_due,     NODE_SYNTHESIZE, "the targets are chosen"},
    {NODE_PLAN,       OUTCOME_OK,            NULL,                  NODE_BUILD,      "the harnesses stand"},
    {NODE_SYNTHESIZE, OUTCOME_OK,            NULL,                  NODE_BUILD,      "the harnesses are written"},
    {NODE_BUILD,      OUTCOME_OK,            NULL,                  TO_FUZZING,      "the fuzzers are built"},
    {NODE_BUILD,      OUTCOME_BUILD_FAILED,  NULL,                  NODE_FIX_BUILD,  "a fuzzer did not build"},

    {NODE_FIX_BUILD,  OUTCOME_OK,            new_repair_of_library, NODE_PREPARE,    "the recipe is repaired"},
    {NODE_FIX_BUILD,  OUTCOME_OK,            repair_is_new,         NODE_BUILD,      "the recipe is repaired"},
    {NODE_FIX_BUILD,  ANY,                   machine_is_at_fault,   TO_FAILURE,      "the machine is at fault"},
    {NODE_FIX_BUILD,  ANY,                   some_fuzzers_built,    TO_FUZZING,      "the other fuzzers go ahead"},
    {NODE_FIX_BUILD,  OUTCOME_OK,            NULL,                  TO_FAILURE,      "the repairs go round in circles"},
    {NODE_FIX_BUILD,  OUTCOME_UNREPAIRED,    NULL,                  TO_FAILURE,      "no repair applies"},

    {NODE_RUN,        OUTCOME_OK,            NULL,                  TO_FUZZING,      "a turn is over"},
    {NODE_RUN,        OUTCOME_FUZZER_FAILED, no_fuzzer_works,       NODE_FIX_BUILD,  "every fuzzer fails without a crash"},
    {NODE_RUN,        OUTCOME_FUZZER_FAILED, NULL,                  TO_FUZZING,      "a fuzzer failed and is retired"},
    {NODE_RUN,        OUTCOME_ERROR,         ran_out_of_time,       TO_FUZZING,      "the budget cut a turn short"},
    {NODE_TRIAGE,     OUTCOME_OK,            NULL,                  TO_FUZZING,      "a crash has its verdict"},
    {NODE_MEASURE,    OUTCOME_ERROR,         machine_is_at_fault,   TO_FAILURE,      "the machine is at fault"},
    {NODE_MEASURE,    OUTCOME_ERROR,         NULL,                  NODE_SUMMARY,    "the reports go without coverage"},
    {NODE_MEASURE,    OUTCOME_OK,            NULL,                  NODE_SUMMARY,    "coverage is measured"},

    {ANY,             ANY,                   NULL,                  TO_FAILURE,      "the step failed"},
    /* clang-format on */
};

static const struct Route *find_route(const Situation *job, const FinishedStep *step)
{
    const struct Route *route = routes;
    while ((route->from != ANY && route->from != (int)step->node) ||
           (route->outcome != ANY && route->outcome != (int)step->outcome->kind) ||
           (route->guard && !route->guard(job, step)))
        route++;
    return route;
}

/* The first failure is the job's; what follows from it is not. Returns NULL for a later one. */
static Json *note_failure(Json *state, const char *step, const char *message)
{
    if (json_get(state, "failure"))
        return NULL;
    Json *failure = json_set(state, "failure", json_object());
    json_set_text(failure, "step", step);
    json_set_text(failure, "message", message);
    return failure;
}

static void note_failed_repair(Json *state, const FinishedStep *step)
{
    const Outcome *outcome = step->outcome;
    const char *failed = json_get_text(step->input, "failed");
    g_autofree char *circling = g_strdup_printf(
        "%s. The repairs that were tried did not help. Correct fuzz/recipe.json and resume.",
        json_get_text(step->input, "message"));
    Json *failure =
        note_failure(state, failed, outcome->kind == OUTCOME_OK ? circling : outcome->message);
    if (g_str_equal(failed, node_name(NODE_RUN))) {
        json_set_text(failure, "run_error_kind", json_get_text(step->input, "run_error_kind"));
        checkpoint_set_due(state, NODE_BUILD, true);
    } else {
        json_set_text(failure, "build_error_kind", json_get_text(outcome->facts, "kind"));
        json_set_text(failure, "build_error_code", json_get_text(outcome->facts, "code"));
    }
}

static void note_failed_step(Json *state, const FinishedStep *step)
{
    const Outcome *outcome = step->outcome;
    if (json_get(state, "failure"))
        return;
    if (step->node == NODE_FIX_BUILD && outcome->kind != OUTCOME_ERROR) {
        note_failed_repair(state, step);
        return;
    }
    Json *failure = note_failure(state, node_name(step->node), outcome->message);
    if (outcome->fault == FAULT_OUT_OF_TIME) {
        json_set_text(failure, "run_error_kind", fault_name(FAULT_OUT_OF_TIME));
    } else if (fault_is_infrastructure(outcome->fault)) {
        json_set_text(failure, "build_error_kind", "infra");
        json_set_text(failure, "build_error_code", fault_name(outcome->fault));
    }
    if (step->node == NODE_RUN)
        json_set_text(failure, "run_error_kind", "run_exception");
}

/* A trial is no turn, whatever it has run. */
static bool has_fuzzed(const Json *state)
{
    if (!json_get(json_get(json_get(state, "timing"), "steps"), node_name(NODE_RUN)))
        return false;
    json_each (fuzzer, json_get(state, "fuzzers")) {
        if (json_get_number(fuzzer, "executions") > 0)
            return true;
    }
    return json_get(state, "crashes") != NULL;
}

static bool is_hang(const Json *crash)
{
    return g_str_has_prefix(json_get_text(crash, "signature"), "timeout");
}

static bool is_triaging(const Situation *job, bool hang)
{
    json_each (step, job->open) {
        if (g_str_equal(json_get_text(step, "node"), node_name(NODE_TRIAGE)) &&
            is_hang(json_get(step, "input")) == hang)
            return true;
    }
    return false;
}

/* Its program is on the way, and without that its crash could not be replayed. */
static bool awaits_program(const Json *state, const Json *crash)
{
    Stage stage = candidate_stage(state);
    return candidate_is(state, json_get_text(crash, "fuzzer")) && !json_get(state, "failure") &&
           (stage == STAGE_BUILD || stage == STAGE_REPAIR);
}

/*
 * The first that waits, with those that may be bugs before those that a trial has repaired. One
 * whose triage has failed waits for a resume.
 */
static Json *next_to_triage(const Json *state, bool hang)
{
    Json *repaired = NULL;
    json_each (crash, json_get(state, "untriaged")) {
        if (is_hang(crash) != hang || json_get(crash, "error") || awaits_program(state, crash))
            continue;
        if (!json_get_bool(crash, "cured"))
            return crash;
        repaired = repaired ? repaired : crash;
    }
    return repaired;
}

static void start_triage_of(const Situation *job, bool hang, Decision *decision)
{
    Json *waiting = json_get(job->state, "untriaged");
    Json *next = is_triaging(job, hang) ? NULL : next_to_triage(job->state, hang);
    g_autoptr(Json) crash = next ? json_detach(waiting, next) : NULL;
    if (crash)
        json_update(decision_start(decision, NODE_TRIAGE), crash);
    if (!json_first(waiting))
        json_remove(job->state, "untriaged");
}

/*
 * Crashes go one at a time, so that each is compared with all earlier findings and the turns keep
 * their slots. A hang takes seconds and can only be the same as a hang, so those queue apart.
 */
static void start_triage(const Situation *job, Decision *decision)
{
    start_triage_of(job, false, decision);
    start_triage_of(job, true, decision);
}

/* A crash may be a bug, whatever else has gone wrong. Only the user's stop will not wait. */
static bool can_still_triage(const Json *state)
{
    const Json *failure = json_get(state, "failure");
    return !json_get_bool(failure, "stopped") && !checkpoint_is_due(state, NODE_BUILD) &&
           !g_str_equal(json_get_text(failure, "build_error_kind"), "infra");
}

/* One step at a time, since each that ends halts the others. */
static void start_last_triage(const Situation *job, Decision *decision)
{
    if (candidate_of(job->state))
        candidate_release_crashes(job->state);
    for (int hang = 0; hang <= 1 && !decision->next; hang++)
        start_triage_of(job, hang, decision);
}

void router_wind_down(const Situation *job, Decision *decision)
{
    if (!decision->reason)
        decision->reason = "no step is left to wait for";
    decision->halt = json_length(job->open) > 0;
    if (!decision->halt && can_still_triage(job->state))
        start_last_triage(job, decision);
    if (!decision->halt && !decision->next)
        decision_start(decision, NODE_SUMMARY);
}

/* A job that ends with too little to show has failed, and a resume fuzzes on. */
static void conclude(Json *state)
{
    g_auto(Conclusion) conclusion = conclusion_of(state, NULL);
    if (!conclusion.failure || json_get(state, "failure"))
        return;
    json_set(state, "failure", g_steal_pointer(&conclusion.failure));
    rounds_reopen(state);
}

static void note_lack_of_fuzzing(Json *state)
{
    const Json *detail = json_get(checkpoint_facts(state, NODE_RUN), "detail");
    bool all_failed = candidate_has_company(state) && rounds_all_failed(state);
    Json *failure = note_failure(state, node_name(NODE_RUN),
                                 all_failed ? json_get_text(detail, "error")
                                            : "the time budget ran out before any fuzzer had run. "
                                              "Resume the job, or give it more time.");
    json_set_text(failure, "run_error_kind",
                  all_failed ? json_get_text(detail, "run_error_kind")
                             : fault_name(FAULT_OUT_OF_TIME));
    if (all_failed)
        checkpoint_set_due(state, NODE_BUILD, true);
    json_remove(state, "fuzzing_over");
}

static void go_on_fuzzing(const Situation *job, Decision *decision)
{
    checkpoint_set_due(job->state, NODE_BUILD, false);
    if (!recording_advance(job, decision)) {
        int started = json_length(decision->next);
        chain_advance(job, decision);
        if (json_length(decision->next) == started)
            recording_advance(job, decision);
    }
    start_triage(job, decision);
    if (job->spec.fuzz_runs) {
        counted_advance(job, decision);
    } else {
        rounds_start_next(job, decision);
        patches_advance(job, decision);
    }
    if (decision->next || json_length(job->open) > 0)
        return;

    if (!has_fuzzed(job->state) && conclusion_new_bugs(json_get(job->state, "findings")) == 0)
        note_lack_of_fuzzing(job->state);
    bool measure = has_fuzzed(job->state) && json_get_bool(job->state, "unmeasured");
    decision_start(decision, measure ? NODE_MEASURE : NODE_SUMMARY);
}

static void ask_for_repair(const FinishedStep *step, Decision *decision)
{
    Json *input = decision_start(decision, NODE_FIX_BUILD);
    json_set_text(input, "failed", node_name(step->node));
    json_set_text(input, "message", step->outcome->message);
    if (step->node == NODE_RUN)
        json_set_text(input, "run_error_kind",
                      json_get_text(json_get(step->outcome->facts, "detail"), "run_error_kind"));
}

static void start_due(const Situation *job, Node node, Decision *decision)
{
    if (node == NODE_SYNTHESIZE)
        recording_is_read(job->state);
    decision_start(decision, node);
}

static void go_on_from_checkpoint(const Situation *job, Decision *decision);

void router_route(const Situation *job, const FinishedStep *step, Decision *decision)
{
    checkpoint_record(job->state, step);
    if (step->outcome->kind != OUTCOME_CANCELLED)
        recording_record(job, step);
    const struct Route *route = find_route(job, step);
    decision->reason = route->reason;
    if (step->node == NODE_FIX_BUILD && route->to >= TO_FUZZING && route->to != TO_ERRAND)
        json_set_text(json_ensure_object(job->state, "repairs"), "terminal_reason", route->reason);

    switch (route->to) {
    case TO_END:
        if (step->outcome->kind != OUTCOME_OK)
            note_failed_step(job->state, step);
        conclude(job->state);
        decision->ends_job = true;
        break;
    case TO_FAILURE:
        note_failed_step(job->state, step);
        router_wind_down(job, decision);
        break;
    case TO_FUZZING:
        go_on_fuzzing(job, decision);
        break;
    case TO_ERRAND:
        errand_continue(step, decision);
        break;
    case NODE_FIX_BUILD:
        if (step->node == NODE_BUILD)
            checkpoint_set_due(job->state, NODE_BUILD, true);
        ask_for_repair(step, decision);
        break;
    case TO_CHECKPOINT:
        go_on_from_checkpoint(job, decision);
        break;
    case TO_NOTHING:
        break;
    default:
        if (!recording_observe(job, decision))
            start_due(job, (Node)route->to, decision);
    }
}

static void go_on_from_checkpoint(const Situation *job, Decision *decision)
{
    Json *state = job->state;
    if (recording_observe(job, decision))
        return;
    if (json_get(state, "unfinished_repair")) {
        json_update(decision_start(decision, NODE_FIX_BUILD), json_get(state, "unfinished_repair"));
        json_remove(state, "unfinished_repair");
        return;
    }
    for (Node node = NODE_INIT; node <= NODE_BUILD; node++) {
        if (checkpoint_is_due(state, node)) {
            start_due(job, node, decision);
            return;
        }
    }
    go_on_fuzzing(job, decision);
}

void router_begin(const Situation *job, Decision *decision)
{
    Json *state = job->state;
    decision->reason = json_get(state, "latest") ? "the job is resumed" : "the job is accepted";
    json_remove(state, "failure");
    json_remove(state, "charged_cpu_sec");
    json_remove(state, "approved_sec");
    json_remove(state, "model_rests_until");
    json_each (crash, json_get(state, "untriaged"))
        json_remove(crash, "error");
    json_remove(json_get(state, "repairs"), "fingerprints");
    json_remove(json_get(state, "repairs"), "terminal_reason");
    if (!json_get(state, "fuzzing_over"))
        json_remove(candidate_of(state), "dropped");

    if (renewal_is_needed(state))
        renewal_begin(state);
    go_on_from_checkpoint(job, decision);
}

void router_renew(const Situation *job, Decision *decision)
{
    decision->reason = "the harnesses are of an earlier version";
    renewal_begin(job->state);
    if (json_get(job->state, "failure"))
        router_wind_down(job, decision);
    else
        go_on_from_checkpoint(job, decision);
}

void router_cancel(const Situation *job, Decision *decision)
{
    decision->reason = ROUTER_CANCELLED;
    note_failure(job->state, json_get_text(job->state, "last_step"), ROUTER_CANCELLED);
    json_set_bool(json_get(job->state, "failure"), "stopped", true);
    router_wind_down(job, decision);
}

const char *router_failure(const Json *state)
{
    const Json *failure = json_get(state, "failure");
    return failure ? json_get_text(failure, "message") : NULL;
}
