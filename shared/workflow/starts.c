#include "workflow/starts.h"

#include "workflow/conclusion.h"
#include "workflow/counted.h"
#include "workflow/detectors.h"
#include "workflow/operations.h"
#include "workflow/patches.h"
#include "workflow/recording.h"
#include "workflow/repairs.h"
#include "workflow/rounds.h"
#include "workflow/untriaged.h"

#define WHEN(name, condition)                                       \
    static bool name(const Situation *job, Node node G_GNUC_UNUSED) \
    {                                                               \
        return condition;                                           \
    }
#define INPUT(name, value)                                \
    static Json *name(const Situation *job G_GNUC_UNUSED) \
    {                                                     \
        return value;                                     \
    }

/* The steps up to the first build go one after another. A counted job waits for its recording. */
static bool is_due(const Situation *job, Node node)
{
    for (Node other = NODE_INIT; other <= NODE_BUILD; other++) {
        if ((other < node && job->state->due[other]) || situation_open(job, other, NULL))
            return false;
    }
    return job->state->due[node] && !repairs_hold_build(job) &&
           !(job->spec.fuzz_runs && situation_open(job, NODE_OBSERVE, NULL));
}

/* A measure that has just failed is not tried again. */
static bool is_unmeasured(const Situation *job, Node node)
{
    const FinishedStep *ended = job->ended;
    return job->state->unmeasured && conclusion_has_fuzzed(job->state) &&
           !(ended && ended->node == node && node_side(node, ended->input) == SIDE_NONE);
}

static Json *flag(const char *key)
{
    Json *input = json_object();
    json_set_bool(input, key, true);
    return input;
}

/* This step reads a recording that is there already, which saves a second one. */
static Json *first_synthesis(const Situation *job)
{
    if (recording_is_ready(job->state))
        job->state->recording = RECORDING_OVER;
    return json_object();
}

bool starts_fuzzers_are_done(const Situation *job)
{
    if (job->spec.fuzz_runs)
        return situation_is_idle(job) && !counted_can_start(job) &&
               !operations_have_work(job->state);
    return !rounds_can_start(job) && *rounds_why_over(job);
}

/* clang-format off */
WHEN(always,              job != NULL)
WHEN(build_has_failed,    job->state->next_repair != NULL)
WHEN(repair_goes_on,      repairs_next_node(job->ended) == node)
WHEN(base_is_unbuilt,     state_awaits_base(job->state) && !situation_open(job, node, NULL))
WHEN(operations_unbuilt,  operations_next(job) == OPERATIONS_TO_BUILD)
WHEN(operations_faulty,   operations_next(job) == OPERATIONS_TO_REPAIR)
WHEN(operations_untried,  operations_next(job) == OPERATIONS_TO_TRY)
WHEN(operations_stalled,  operations_next(job) == OPERATIONS_TO_MEASURE)
WHEN(operations_measured, operations_next(job) == OPERATIONS_TO_RESEED)
WHEN(crash_waits,         untriaged_next(job, false) != NULL)
WHEN(hang_waits,          untriaged_next(job, true) != NULL)
WHEN(detectors_are_due,   detectors_can_start(job, starts_fuzzers_are_done(job)))
WHEN(slot_is_free,        rounds_can_start(job))
WHEN(finding_waits,       patches_can_start(job))
WHEN(count_is_left,       counted_can_start(job))

INPUT(nothing,        json_object())
INPUT(the_failure,    g_steal_pointer(&job->state->next_repair))
INPUT(recorded,       flag("recorded"))
INPUT(the_base,       flag(INPUT_BASE))
INPUT(add_operations, flag(INPUT_ADD_OPERATIONS))
INPUT(plateau,        flag("plateau"))
INPUT(reseed,         flag(INPUT_RESEED))
INPUT(detectors,      detectors_start(job, starts_fuzzers_are_done(job)))
INPUT(the_crash,      untriaged_take(job, false))
INPUT(the_hang,       untriaged_take(job, true))

enum { SETUP = PHASE_SETUP, FUZZING = PHASE_FUZZING, CLOSING = PHASE_CLOSING, STOPPING = PHASE_STOPPING };

/*
 * Whenever a step ends, or a job begins or is resumed, every row of the job's phase is asked, from
 * the top. A row sees the steps that the rows above it have started. A job that is closing or
 * stopping takes one step at a time.
 */
static const struct Start {
    int phases;
    Node node;
    bool (*when)(const Situation *job, Node node);
    Json *(*input)(const Situation *job); /* an array of them starts several steps */
    const char *reason;
} starts[] = {
    {SETUP,            NODE_INIT,       is_due,              nothing,                 "the job needs its source"},
    {SETUP,            NODE_PREPARE,    is_due,              nothing,                 "the source is fetched"},
    {SETUP | FUZZING,  NODE_OBSERVE,    recording_wants,     nothing,                 "the library has programs of its own"},
    {SETUP,            NODE_PLAN,       is_due,              nothing,                 "the library is built"},
    {SETUP,            NODE_SYNTHESIZE, is_due,              first_synthesis,         "the targets are chosen"},
    {SETUP,            NODE_BUILD,      is_due,              nothing,                 "the harnesses are written"},
    {SETUP,            NODE_FIX_BUILD,  build_has_failed,    the_failure,             "the build needs a repair"},

    {SETUP | FUZZING,  NODE_CHECK,      repair_goes_on,      repairs_next_input,      "a repair needs a check"},
    {SETUP,            NODE_FIX_BUILD,  repair_goes_on,      repairs_next_input,      "the repair has an answer, or awaits approval"},
    {FUZZING,          NODE_FIX_CRASH,  repair_goes_on,      repairs_next_input,      "the patch has an answer, or awaits approval"},

    {FUZZING,          NODE_PREPARE,    base_is_unbuilt,     the_base,                "crashes are to be replayed at the base"},

    {FUZZING,          NODE_SYNTHESIZE, recording_wants,     recorded,                "the recording is ready"},
    {FUZZING,          NODE_BUILD,      recording_wants,     recorded,                "the recording has given harnesses"},

    {FUZZING,          NODE_BUILD,      operations_unbuilt,  add_operations,          "the operations harness is written"},
    {FUZZING,          NODE_SYNTHESIZE, operations_faulty,   operations_repair_input, "the operations harness did not build"},
    {FUZZING,          NODE_TRIAL,      operations_untried,  operations_trial_input,  "the operations harness is new, has new seeds or has crashed"},
    {FUZZING,          NODE_MEASURE,    operations_stalled,  plateau,                 "the operations harness finds next to nothing"},
    {FUZZING,          NODE_SYNTHESIZE, operations_measured, reseed,                  "what it has not reached is known"},

    {FUZZING | STOPPING, NODE_TRIAGE,   crash_waits,         the_crash,               "a crash has no verdict"},
    {FUZZING | STOPPING, NODE_TRIAGE,   hang_waits,          the_hang,                "a hang has no verdict"},
    {FUZZING,          NODE_RUN,        detectors_are_due,   detectors,               "it is the detectors' turn"},
    {FUZZING,          NODE_RUN,        slot_is_free,        rounds_start,            "a slot is free, and time is left"},
    {FUZZING,          NODE_FIX_CRASH,  finding_waits,       patches_start,           "a finding has no patch"},
    {FUZZING,          NODE_RUN,        count_is_left,       counted_start,           "a fuzzer has executions left"},

    {CLOSING,          NODE_MEASURE,    is_unmeasured,       nothing,                 "fuzzing is over"},
    {CLOSING | STOPPING, NODE_SUMMARY,  always,              nothing,                 "nothing else is left to do"},
};
/* clang-format on */

static void add_step(Json *open, Node node, const Json *input)
{
    Json *step = json_append(open, json_object());
    json_set_text(step, "node", node_name(node));
    json_set(step, "input", json_copy(input));
}

const char *starts_apply(const Situation *job, Phase phase, Json *open)
{
    const char *reason = NULL;
    for (const struct Start *row = starts; row < starts + G_N_ELEMENTS(starts); row++) {
        bool must_wait = phase >= PHASE_CLOSING && !situation_is_idle(job);
        if (!(row->phases & phase) || must_wait || !row->when(job, row->node))
            continue;
        g_autoptr(Json) inputs = row->input(job);
        if (json_is_object(inputs))
            add_step(open, row->node, inputs);
        json_each (input, json_is_array(inputs) ? inputs : NULL)
            add_step(open, row->node, input);
        reason = reason ? reason : row->reason;
    }
    return reason;
}
