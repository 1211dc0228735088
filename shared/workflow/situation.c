#include "workflow/situation.h"

static bool is_of(const Json *step, Node node, const char *fuzzer)
{
    return g_str_equal(json_get_text(step, "node"), node_name(node)) &&
           (!fuzzer || g_str_equal(json_get_text(json_get(step, "input"), "fuzzer"), fuzzer));
}

const Json *situation_open(const Situation *job, Node node, const char *fuzzer)
{
    json_each (step, job->open) {
        if (is_of(step, node, fuzzer))
            return json_get(step, "input");
    }
    return NULL;
}

int situation_count(const Situation *job, Node node, const char *fuzzer)
{
    int count = 0;
    json_each (step, job->open)
        count += is_of(step, node, fuzzer);
    return count;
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
