/* The real worker, with a quick node in every place of the workflow. */
#include "quick.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    NodeTable nodes;
    for (Node node = 0; node < NODE_COUNT; node++)
        nodes[node] = quick_node;
    return worker_main("tests", nodes, NULL, argc, argv);
}
