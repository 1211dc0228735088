/* What a job has left in its fuzz folder. A file or folder that is missing counts as empty. */
#pragma once

#include "step/step.h"

/* The `fuzz_inventory` of run_summary.json. */
Json *inventory_take(const Step *step);

/* Its `key_artifact_hashes`. */
Json *inventory_hashes(const Step *step);
