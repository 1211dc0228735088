/* sherpa-fixer repairs builds and proposes patches. It executes nothing. */
#include "consult/consult.h"
#include "fixer/nodes.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_FIX_BUILD] = fix_build_node,
        [NODE_FIX_CRASH] = fix_crash_node,
    };
    return consult_is_set_up() ? worker_main("fixer", nodes, NULL, argc, argv) : 2;
}
