/*
 * Findings that a maintainer has accepted. A suppression is one line:
 *
 *     ID               # why
 *     KIND in PLACE    # why
 *
 * ID may also be a fingerprint. PLACE is a function or a file. "*" and "?" are wildcards in all
 * three, and only PLACE is sensitive to letter case.
 */
#pragma once

#include "base/json.h"

/* At the root of a repository, this file holds its own suppressions. */
#define SUPPRESSIONS_FILE ".sherpa-suppressions"
#define SUPPRESSIONS_MAX_BYTES (1 << 20)
#define SUPPRESSIONS_MAX_LINES 1000

/* The suppressions in a file's bytes, as an array of lines. The error names the line at fault. */
MUST_CHECK Json *suppressions_read(const char *bytes, size_t size, GError **error);

/* Checks lines that come from elsewhere than suppressions_read. */
MUST_CHECK bool suppressions_check(const Json *lines, GError **error);

/* The first of the lines that covers a row of `findings`, or NULL. */
const char *suppressions_match(const Json *lines, const Json *finding);
