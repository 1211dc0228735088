#include "workflow/situation.h"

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
