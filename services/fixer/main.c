/* sherpa-fixer repairs builds by editing their recipe. It executes nothing. */
#include "fixer/nodes.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_FIX_BUILD] = fix_build_node,
    };
    return worker_main("fixer", nodes, NULL, argc, argv);
}
