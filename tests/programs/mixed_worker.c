/*
 * A real service whose nodes only pretend for jobs of QUICK_SOURCE, so that real and quick jobs can
 * share one queue. The linker sends the service's own call of worker_main here.
 */
#include "quick.h"
#include "worker/worker.h"

#define QUICK_SOURCE "file:///quick/"

typedef int WorkerMain(const char *service, const NodeTable nodes, WorkerCheck *check, int argc,
                       char **argv);
WorkerMain real_main __asm__("__real_worker_main");
WorkerMain mixed_main __asm__("__wrap_worker_main");

static NodeFunction *const *real_nodes; /* set before any thread starts */

static bool choose(const Step *step, Outcome *outcome, GError **error)
{
    bool is_quick = g_str_has_prefix(step->spec.source, QUICK_SOURCE);
    return (is_quick ? quick_node : real_nodes[step->node])(step, outcome, error);
}

int mixed_main(const char *service, const NodeTable nodes, WorkerCheck *check, int argc,
               char **argv)
{
    real_nodes = nodes;
    NodeTable mixed;
    for (Node node = 0; node < NODE_COUNT; node++)
        mixed[node] = nodes[node] ? choose : NULL;
    return real_main(service, mixed, check, argc, argv);
}
