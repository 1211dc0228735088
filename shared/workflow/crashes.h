/* The crashes and findings in a job's state. Nothing here does I/O. */
#pragma once

#include "workflow/state.h"

#define VERDICT_BUG "bug"
#define VERDICT_POSSIBLE "possible"
#define VERDICT_HARNESS "harness_error"
#define VERDICT_UNREPRODUCIBLE "unreproducible"
#define VERDICT_SUPPRESSED "suppressed"

/* Whether it is `bug` or `possible`: one that a maintainer has to read. */
bool verdict_is_reported(const char *verdict);

/* Whether all crashes with this signature were a harness's fault or may be, and this fuzzer is one.
 */
bool crashes_are_fault_of(const JobState *state, const char *signature, const char *fuzzer);

/* Whether the signature is known and not only as a harness's fault, which might hide a bug. */
bool crashes_are_settled(const JobState *state, const char *signature);

/*
 * Counts a row {signature, artifact, hits, cured}. One that needs a verdict then waits in
 * `untriaged`, and the result is true.
 */
bool crashes_record(JobState *state, const char *fuzzer, const Json *crash);

/* Takes the row of `findings` that triage made of a signature. */
void crashes_record_finding(JobState *state, const char *signature, const Json *reported);

/* Takes the word of a triage step with this input on whether other calls could change its verdict.
 */
void crashes_record_settled(JobState *state, const Json *input, bool is_settled);

/* The rest is about rows of `findings`. */

/* The state's row with this id, or NULL. */
Json *crashes_finding(const JobState *state, const char *id);

/*
 * The state's row for the same fault, or NULL: one with its id, or a `bug`, `possible` or
 * suppressed one that shares a fingerprint with it.
 */
const Json *crashes_find_same(const JobState *state, const Json *row);

/* Whether a row says more than the earlier one for its fault, and so takes its place. */
bool crashes_outranks(const Json *row, const Json *earlier);

/*
 * Whether an array of texts, such as a baseline, has the row's id, a fingerprint or an alias. An id
 * that is among its aliases does not count if the fingerprint of another fault comes right after.
 */
bool crashes_share_fingerprint(const Json *row, const Json *fingerprints);

/* Gives a row the fingerprints and aliases of another, which may be NULL. */
void crashes_add_fingerprints(Json *row, const Json *other);
