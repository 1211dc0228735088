/* The nodes of the builder service. docs/nodes.md lists what each reads and writes. */
#pragma once

#include "step/step.h"

NodeFunction init_node;
NodeFunction prepare_node;
NodeFunction build_node;
NodeFunction observe_node;
NodeFunction check_node;
