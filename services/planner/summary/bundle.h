/* Puts the gravest finding where a reader looks first. */
#pragma once

#include "step/step.h"

/* Removes what an earlier summary wrote of its finding: after a resume it may be another. */
MUST_CHECK bool bundle_remove_earlier(const Step *step, GError **error);

/* Copies the finding's program, pages and script to the root. */
MUST_CHECK bool bundle_copy_to_root(const Step *step, const Json *finding, GError **error);

/* Writes the folder to hand to someone else: the finding, the fuzz sources and its fuzzer. */
MUST_CHECK bool bundle_write(const Step *step, const Json *finding, GError **error);
