/* sherpa-runner fuzzes, replays and measures. It executes repository code, always in a sandbox. */
#include "runner/nodes.h"
#include "sandbox/image.h"
#include "worker/worker.h"

int main(int argc, char **argv)
{
    static const NodeTable nodes = {
        [NODE_TRIAL] = trial_node,
        [NODE_RUN] = run_node,
        [NODE_TRIAGE] = triage_node,
        [NODE_MEASURE] = measure_node,
    };
    return worker_main("runner", nodes, image_check_awaited, argc, argv);
}
