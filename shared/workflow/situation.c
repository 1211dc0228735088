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

bool situation_is_idle(const Situation *job)
{
    return !json_first(job->open);
}

bool situation_is_making_harnesses(const Situation *job)
{
    return situation_open(job, NODE_SYNTHESIZE, NULL) || situation_open(job, NODE_BUILD, NULL) ||
           situation_open(job, NODE_TRIAL, NULL);
}
