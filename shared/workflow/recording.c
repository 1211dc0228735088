#include "workflow/recording.h"

#include "workflow/budget.h"
#include "workflow/candidate.h"

static bool is_next(const Json *state, Node node)
{
    return g_str_equal(json_get_text(state, "recording"), node_name(node));
}

bool recording_is_ready(const Json *state)
{
    return is_next(state, NODE_SYNTHESIZE) || is_next(state, NODE_BUILD);
}

bool recording_is_pending(const Json *state)
{
    return is_next(state, NODE_OBSERVE) || recording_is_ready(state);
}

bool recording_owns_step(Node node, const Json *input)
{
    return node == NODE_OBSERVE || json_get_bool(input, "recorded");
}

bool recording_observe(const Situation *job, Decision *decision)
{
    if (!is_next(job->state, NODE_OBSERVE) || checkpoint_is_due(job->state, NODE_PREPARE))
        return false;
    if (!situation_open(job, NODE_OBSERVE, NULL))
        decision_start(decision, NODE_OBSERVE);
    return job->spec.fuzz_runs > 0;
}

void recording_is_read(Json *state)
{
    if (recording_is_ready(state))
        json_set_text(state, "recording", "done");
}

/* New harnesses take about as long as the first did, and must then have time for a turn. */
static bool has_time(const Situation *job)
{
    const Json *steps = json_get(json_get(job->state, "timing"), "steps");
    double needed = json_get_number(steps, node_name(NODE_SYNTHESIZE)) +
                    json_get_number(steps, node_name(NODE_BUILD)) + 2 * BUDGET_MIN_TURN_SEC;
    return budget_left_for_fuzzing(job) >= needed;
}

bool recording_advance(const Situation *job, Decision *decision)
{
    Json *state = job->state;
    /* A repair needs the source that its errors are of, and a lone harness runs first. */
    bool waits = candidate_stage(state) == STAGE_REPAIR ||
                 (candidate_is_pending(state) && !candidate_has_company(state));
    if (!recording_is_ready(state) || (waits && is_next(state, NODE_SYNTHESIZE)) ||
        situation_open(job, NODE_SYNTHESIZE, NULL) || situation_open(job, NODE_BUILD, NULL) ||
        situation_open(job, NODE_TRIAL, NULL))
        return false;
    Node node = is_next(state, NODE_BUILD) ? NODE_BUILD : NODE_SYNTHESIZE;
    if (node == NODE_SYNTHESIZE && !has_time(job)) {
        json_set_text(state, "recording", "done");
        return false;
    }
    json_set_bool(decision_start(decision, node), "recorded", true);
    return true;
}

void recording_record(const Situation *job, const FinishedStep *step)
{
    Json *state = job->state;
    const Json *facts = step->outcome->facts;
    bool is_ok = step->outcome->kind == OUTCOME_OK;
    bool has_news = json_get_int(facts, "slices") > 0 || json_get_int(facts, "documents") > 0;
    if (step->node == NODE_PREPARE && is_ok && json_get_int(facts, "programs") > 0 &&
        !json_get(state, "recording") && !g_str_equal(job->spec.harnesses, "existing"))
        json_set_text(state, "recording", node_name(NODE_OBSERVE));
    else if (step->node == NODE_OBSERVE)
        json_set_text(state, "recording", is_ok && has_news ? node_name(NODE_SYNTHESIZE) : "done");
    else if (step->node == NODE_SYNTHESIZE && recording_owns_step(step->node, step->input))
        json_set_text(state, "recording", is_ok ? node_name(NODE_BUILD) : "done");
    else if (step->node == NODE_BUILD && is_next(state, NODE_BUILD))
        json_set_text(state, "recording", "done");
}
