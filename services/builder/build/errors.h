/* The lines of one source that a failed build blames. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/*
 * The rows {line, message, symbol} of `candidate_errors`, for the source with this file name.
 * `diagnostics` is clang's log of that name, and `output` is what the linker printed. A row with no
 * line has 0 there. Both texts are untrusted.
 */
Json *errors_in_source(const char *file, const char *diagnostics, const char *output);
