/* sherpa-planner chooses targets and writes harnesses and reports. It executes nothing. */
#include "planner/nodes.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_PLAN] = plan_node,
        [NODE_SYNTHESIZE] = synthesize_node,
        [NODE_SUMMARY] = summary_node,
    };
    return worker_main("planner", nodes, NULL, argc, argv);
}
