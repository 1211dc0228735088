#include "workflow/recording.h"

#include "workflow/budget.h"
#include "workflow/operations.h"

void recording_record(const Situation *job, const FinishedStep *step)
{
    RecordingStage *stage = &job->state->recording;
    const Json *facts = step->outcome->facts;
    bool is_ok = step->outcome->kind == OUTCOME_OK;
    bool has_news = json_get_int(facts, "slices") > 0 || json_get_int(facts, "documents") > 0;
    if (step->node == NODE_PREPARE && is_ok && json_get_int(facts, "programs") > 0 &&
        *stage == RECORDING_UNWANTED && !g_str_equal(job->spec.harnesses, "existing"))
        *stage = RECORDING_TO_OBSERVE;
    else if (step->node == NODE_OBSERVE)
        *stage = is_ok && has_news ? RECORDING_TO_SYNTHESIZE : RECORDING_OVER;
    else if (step->node == NODE_SYNTHESIZE && node_side(step->node, step->input) == SIDE_RECORDING)
        *stage = is_ok ? RECORDING_TO_BUILD : RECORDING_OVER;
    else if (step->node == NODE_BUILD && *stage == RECORDING_TO_BUILD)
        *stage = RECORDING_OVER;
}

bool recording_is_ready(const JobState *state)
{
    return state->recording == RECORDING_TO_SYNTHESIZE || state->recording == RECORDING_TO_BUILD;
}

void recording_review(const Situation *job)
{
    /* New harnesses take about as long as the first did, and must then have time for a turn. */
    const double *steps = job->state->timing.steps;
    double needed =
        steps[NODE_SYNTHESIZE] + steps[NODE_BUILD] + steps[NODE_TRIAL] + 2 * BUDGET_MIN_TURN_SEC;
    if (recording_wants(job, NODE_SYNTHESIZE) && budget_left_for_fuzzing(job) < needed)
        job->state->recording = RECORDING_OVER;
}

bool recording_wants(const Situation *job, Node node)
{
    const JobState *state = job->state;
    if (node == NODE_OBSERVE)
        return state->recording == RECORDING_TO_OBSERVE && !state->due[NODE_PREPARE] &&
               !situation_open(job, NODE_OBSERVE, NULL);
    if (situation_is_making_harnesses(job))
        return false;
    if (node == NODE_BUILD)
        return state->recording == RECORDING_TO_BUILD;
    /* A repair needs the source that its errors are of, and a lone harness runs first. */
    return state->recording == RECORDING_TO_SYNTHESIZE &&
           operations_stage(state) != OPERATIONS_TO_REPAIR &&
           (!operations_are_pending(state) || operations_have_company(state));
}
