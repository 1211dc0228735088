/* The nodes of the runner service. docs/nodes.md lists what each reads and writes. */
#pragma once

#include "step/step.h"

NodeFunction trial_node;
NodeFunction run_node;
NodeFunction triage_node;
NodeFunction measure_node;
