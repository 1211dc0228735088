#include "workflow/situation.h"

const Json *situation_open(const Situation *job, Node node, const char *fuzzer)
{
    json_each (step, job->open) {
        const Json *input = json_get(step, "input");
        if (g_str_equal(json_get_text(step, "node"), node_name(node)) &&
            (!fuzzer || g_str_equal(json_get_text(input, "fuzzer"), fuzzer)))
            return input;
    }
    return NULL;
}

Json *decision_start(Decision *decision, Node node)
{
    if (!decision->next)
        decision->next = json_array();
    Json *step = json_append(decision->next, json_object());
    json_set_text(step, "node", node_name(node));
    return json_set(step, "input", json_object());
}

void decision_clear(Decision *decision)
{
    g_clear_pointer(&decision->next, json_free);
}
