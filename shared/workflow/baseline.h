/*
 * A baseline: the ids and fingerprints of an earlier job's findings, as a list of texts. Nothing
 * here does I/O.
 *
 * Those of a `possible` finding are marked, since it is news when that turns out to be a bug.
 */
#pragma once

#include "base/json.h"

/* Appends the texts for a row of `findings`, if that is a `bug` or `possible` one. */
void baseline_add(Json *baseline, const Json *finding);

/* Whether such a row is `known`. The baseline may be NULL. */
bool baseline_has(const Json *baseline, const Json *finding);
