/*
 * The candidate in a job's state: the one generated harness that obeys constraints.
 *
 * A chain of steps builds, repairs, tries and aims it while the other fuzzers run. The state says
 * which comes next, and goes on saying so until that step is recorded, so a resume needs nothing
 * more. chain.h starts the steps. A job without a candidate has none of this in its state.
 */
#pragma once

#include "workflow/checkpoint.h"

typedef enum {
    STAGE_NONE,
    STAGE_BUILD,
    STAGE_REPAIR, /* synthesize, with the compiler's errors */
    STAGE_TRIAL,
    STAGE_MEASURE, /* on a plateau */
    STAGE_AIM,     /* synthesize, with the coverage */
} Stage;

/* NULL if the job has none. */
Json *candidate_of(const Json *state);
/* "" if the job has none. */
const char *candidate_name(const Json *state);
bool candidate_is(const Json *state, const char *fuzzer);

bool candidate_is_accepted(const Json *state);
/* Whether it is on its way to being accepted. */
bool candidate_is_pending(const Json *state);
/* Whether the latest build made any fuzzer but the candidate. */
bool candidate_has_company(const Json *state);

Stage candidate_stage(const Json *state);
void candidate_set_stage(Json *state, Stage stage);

/* Whether a step with this input belongs to the chain. */
bool candidate_owns_step(Node node, const Json *input);

/* Whether a crash of this fuzzer goes to a trial before it is counted. */
bool candidate_wants_trial(const Json *state, const char *fuzzer, const char *signature);

/* Takes a finished step that was not cancelled, after the rest of the state has. */
void candidate_record(Json *state, const FinishedStep *step);

/* Leaves the crashes that wait for a trial to triage. */
void candidate_release_crashes(Json *state);

/* Ends the chain, and leaves the waiting crashes to triage. A pending candidate is dropped. */
void candidate_give_up(Json *state, const char *reason);
