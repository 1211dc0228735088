/* sherpa-builder fetches and builds. It executes repository code, always in a sandbox. */
#include "builder/nodes.h"
#include "sandbox/image.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_INIT] = init_node,       [NODE_PREPARE] = prepare_node, [NODE_BUILD] = build_node,
        [NODE_OBSERVE] = observe_node, [NODE_CHECK] = check_node,
    };
    return worker_main("builder", nodes, image_check_awaited, argc, argv);
}
