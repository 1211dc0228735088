/* The nodes of the planner service. docs/nodes.md lists what each reads and writes. */
#pragma once

#include "step/step.h"

NodeFunction plan_node;
NodeFunction synthesize_node;
NodeFunction summary_node;
