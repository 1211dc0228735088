/* The program around a service's nodes: it claims their steps, runs them and records the results.
 */
#pragma once

#include "step/step.h"
#include "worker/check.h"

/* NULL for the nodes of other services. */
typedef NodeFunction *NodeTable[NODE_COUNT];

/* Works until SIGTERM or SIGINT, hands its steps back, and returns the exit status. */
int worker_main(const char *service, const NodeTable nodes, WorkerCheck *check_or_null, int argc,
                char **argv);
