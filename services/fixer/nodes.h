/* The nodes of the fixer service. docs/nodes.md lists what each reads and writes. */
#pragma once

#include "step/step.h"

NodeFunction fix_build_node;
NodeFunction fix_crash_node;
