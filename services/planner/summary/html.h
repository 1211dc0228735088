/* report.html: the job's result as one page with no script. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/*
 * `details` has each finding's finding.json by its id, with a dump of the input as `dump`, and may
 * lack any. `annotations` is an array of Annotation.
 */
MUST_CHECK char *html_report(const Json *summary, const Json *details, const GPtrArray *annotations,
                             GError **error);
