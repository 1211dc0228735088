/* findings.sarif, in SARIF 2.1.0, for code scanning. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/*
 * Has a result for each bug of the summary, suppressed ones too. `details` has their finding.json
 * by id, and may lack any. With `has_baseline` each result says whether it is new.
 */
Json *sarif_log(const Json *summary, const Json *details, bool has_baseline);
