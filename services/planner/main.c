/* sherpa-planner chooses targets and writes harnesses and reports. It executes nothing. */
#include "consult/consult.h"
#include "planner/nodes.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_PLAN] = plan_node,
        [NODE_SYNTHESIZE] = synthesize_node,
        [NODE_SUMMARY] = summary_node,
    };
    return consult_is_set_up() ? worker_main("planner", nodes, NULL, argc, argv) : 2;
}
