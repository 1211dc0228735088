#include "workflow/errand.h"

#include "base/text.h"

bool errand_goes_on(const FinishedStep *step)
{
    if (step->node == NODE_CHECK)
        return step->outcome->kind != OUTCOME_CANCELLED;
    return step->outcome->kind == OUTCOME_OK && json_get(step->outcome->facts, "awaits");
}

bool errand_is_approved(const Json *input)
{
    const Json *repair = json_get(input, "resume") ? json_get(input, "resume") : input;
    return json_get(repair, "finding") && (json_get_bool(repair, "approved") ||
                                           json_get_bool(json_get(repair, "decision"), "approved"));
}

static Node asker_of(const Json *check_input)
{
    return g_str_equal(json_get_text(check_input, "asker"), node_name(NODE_FIX_BUILD))
               ? NODE_FIX_BUILD
               : NODE_FIX_CRASH;
}

/* The step's own input, without the answer that it has used up. */
static void go_on_from(const FinishedStep *step, Json *input)
{
    json_update(input, step->input);
    if (errand_is_approved(step->input))
        json_set_bool(input, "approved", true);
    for (const char *const *key = STRINGS("approval", "decision", "checked", "check_error"); *key;
         key++)
        json_remove(input, *key);
    json_set_text(input, "work", step->folder);
}

void errand_continue(const FinishedStep *step, Decision *decision)
{
    const Json *awaits = json_get(step->outcome->facts, "awaits");
    if (step->node == NODE_CHECK) {
        bool ran = step->outcome->kind == OUTCOME_OK;
        Json *input = decision_start(decision, asker_of(step->input));
        json_update(input, json_get(step->input, "resume"));
        json_set_text(input, ran ? "checked" : "check_error",
                      ran ? step->folder : step->outcome->message);
    } else if (json_get(awaits, "check")) {
        Json *input = decision_start(decision, NODE_CHECK);
        json_update(input, json_get(awaits, "check"));
        json_set_text(input, "asker", node_name(step->node));
        go_on_from(step, json_ensure_object(input, "resume"));
    } else {
        Json *input = decision_start(decision, step->node);
        go_on_from(step, input);
        json_set(input, "approval", json_copy(json_get(awaits, "approval")));
    }
}

void errand_interrupt(Json *state, Node node, const Json *input)
{
    /* An asker that gets no answer asks again. */
    bool is_check = node == NODE_CHECK;
    Node asker = is_check ? asker_of(input) : node;
    Json *kept = json_set(state, asker == NODE_FIX_BUILD ? "unfinished_repair" : "unfinished_fix",
                          json_copy(is_check ? json_get(input, "resume") : input));
    json_remove(kept, "approval");
}

void errand_record_model(Json *state, const Json *facts)
{
    const Json *usage = json_get(facts, "model_usage");
    json_each (count, usage)
        json_add_number(json_ensure_object(state, "model_usage"), json_key(count),
                        json_get_number(usage, json_key(count)));
    if (json_get(facts, "model_rests_until"))
        json_set_number(state, "model_rests_until", json_get_number(facts, "model_rests_until"));
}
