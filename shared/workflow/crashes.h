/* The crashes and findings in a job's state. Nothing here does I/O. */
#pragma once

#include "base/json.h"

/* Whose fault a trial has found a crash to be. */
#define BLAME_HARNESS "harness"
#define BLAME_LIBRARY "library"

/* Whether trials have blamed the candidate for all crashes with this signature so far. */
bool crashes_are_repaired(const Json *state, const char *signature);

/* Whether the signature is known and not only as the candidate's fault, which might hide a bug. */
bool crashes_are_settled(const Json *state, const char *signature);

/*
 * Counts a row {signature, artifact, hits, blame, reason}. One that needs a verdict then waits in
 * `untriaged`, and the result is true.
 */
bool crashes_record(Json *state, const char *fuzzer, const Json *crash);

/* Takes the row of `findings` that triage made of a signature. */
void crashes_record_finding(Json *state, const char *signature, const Json *reported);
