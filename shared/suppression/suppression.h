/* Findings that a maintainer has accepted, as arrays of lines. line.h has their forms. */
#pragma once

#include "suppression/line.h"
#include "workspace/folder.h"

/* At the root of a repository, this file holds its own suppressions. */
#define SUPPRESSIONS_FILE ".sherpa-suppressions"
#define SUPPRESSIONS_MAX_BYTES (1 << 20)
#define SUPPRESSIONS_MAX_LINES 1000

#define SUPPRESSIONS_FORMS                                                                    \
    "must be a finding's id, read like \"memory-leak in parse_*\", or be a line of Sherpa's " \
    "output that names a finding"

/*
 * The suppressions in a file's bytes. A line that is none is left out, and a text that names it is
 * added to `problems`, which may be NULL.
 */
Json *suppressions_scan(const char *bytes, size_t size, Json *problems);

/* The same for a checkout's SUPPRESSIONS_FILE. Without that there are none. */
Json *suppressions_of_repository(const Folder *checkout, Json *problems);

/* Checks lines that come from elsewhere than suppressions_scan. */
MUST_CHECK bool suppressions_check(const Json *lines, GError **error);

/* The first of the lines that covers a row of `findings`, or NULL. */
const char *suppressions_match(const Json *lines, const Json *finding);

/*
 * A sentence if the line has no wildcard, and so seems to accept one finding, but covers several of
 * these suppressed rows; else NULL.
 */
char *suppression_overreach(const char *line, const Json *findings);
