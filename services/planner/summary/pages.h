/* The reports for people, in Markdown. They say only what run_summary.json does. */
#pragma once

#include "base/json.h"

/* run_summary.md */
/* `details` has each finding.json by its id. */
char *pages_summary(const Json *summary, const Json *details);

/* fuzz/out/fuzz_effectiveness.md */
char *pages_effectiveness(const Json *summary);
