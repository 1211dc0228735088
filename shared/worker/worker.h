/* The program around a service's nodes: it claims their steps, runs them and records the results.
 */
#pragma once

#include "step/step.h"

/* NULL for the nodes of other services. */
typedef NodeFunction *NodeTable[NODE_COUNT];

/*
 * Whether this machine can run the service's steps just now. While it cannot, the worker claims
 * none, and hands back those that fail. Any thread may call it.
 */
typedef bool WorkerCheck(const Config *config, GError **error);

/* Works until SIGTERM or SIGINT, hands its steps back, and returns the exit status. */
int worker_main(const char *service, const NodeTable nodes, WorkerCheck *check_or_null, int argc,
                char **argv);
