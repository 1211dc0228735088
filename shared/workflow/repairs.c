#include "workflow/repairs.h"

#include "base/text.h"

static Node asker_of(const Json *check_input)
{
    return g_str_equal(json_get_text(check_input, "asker"), node_name(NODE_FIX_BUILD))
               ? NODE_FIX_BUILD
               : NODE_FIX_CRASH;
}

Node repairs_next_node(const FinishedStep *step)
{
    if (!step || step->outcome->kind == OUTCOME_CANCELLED)
        return NODE_COUNT;
    if (step->node == NODE_CHECK)
        return asker_of(step->input);
    const Json *awaits = json_get(step->outcome->facts, "awaits");
    if (step->outcome->kind != OUTCOME_OK || !awaits)
        return NODE_COUNT;
    return json_get(awaits, "check") ? NODE_CHECK : step->node;
}

bool repairs_go_on(const FinishedStep *step)
{
    return repairs_next_node(step) != NODE_COUNT;
}

bool repairs_are_approved(const Json *input)
{
    const Json *repair = json_get(input, "resume") ? json_get(input, "resume") : input;
    return json_get(repair, "finding") && (json_get_bool(repair, "approved") ||
                                           json_get_bool(json_get(repair, "decision"), "approved"));
}

/* The step's own input, without the answer that it has used up. */
static void go_on_from(const FinishedStep *step, Json *input)
{
    json_update(input, step->input);
    if (repairs_are_approved(step->input))
        json_set_bool(input, "approved", true);
    for (const char *const *key = STRINGS("approval", "decision", "checked", "check_error"); *key;
         key++)
        json_remove(input, *key);
    json_set_text(input, "work", step->folder);
}

Json *repairs_next_input(const Situation *job)
{
    const FinishedStep *step = job->ended;
    const Json *awaits = json_get(step->outcome->facts, "awaits");
    Json *input = json_object();
    if (step->node == NODE_CHECK) {
        bool ran = step->outcome->kind == OUTCOME_OK;
        json_update(input, json_get(step->input, "resume"));
        json_set_text(input, ran ? "checked" : "check_error",
                      ran ? step->folder : step->outcome->message);
    } else if (json_get(awaits, "check")) {
        json_update(input, json_get(awaits, "check"));
        json_set_text(input, "asker", node_name(step->node));
        go_on_from(step, json_ensure_object(input, "resume"));
    } else {
        go_on_from(step, input);
        json_set(input, "approval", json_copy(json_get(awaits, "approval")));
    }
    return input;
}

bool repairs_hold_build(const Situation *job)
{
    const FinishedStep *ended = job->ended;
    const Json *check = situation_open(job, NODE_CHECK, NULL);
    return job->state->next_repair || situation_open(job, NODE_FIX_BUILD, NULL) ||
           (check && asker_of(check) == NODE_FIX_BUILD) ||
           (repairs_go_on(ended) &&
            (ended->node == NODE_FIX_BUILD || repairs_next_node(ended) == NODE_FIX_BUILD));
}

void repairs_interrupt(JobState *state, Node node, const Json *input)
{
    /* An asker that gets no answer asks again. */
    bool is_check = node == NODE_CHECK;
    Node asker = is_check ? asker_of(input) : node;
    Json *kept = json_copy(is_check ? json_get(input, "resume") : input);
    json_remove(kept, "approval");
    state_replace(asker == NODE_FIX_BUILD ? &state->next_repair : &state->next_fix, kept);
}
