/*
 * The operations harness in a job: it is built, repaired, tried and reseeded while the other
 * fuzzers run. Nothing here does I/O.
 *
 * Synthesize and trial both write the constraints, so it has one open step at a time; only a
 * measure may have a trial beside it. Its turns go on beside a trial, each under the constraints
 * that it began with.
 */
#pragma once

#include "workflow/situation.h"

/* OPERATIONS_IDLE for one that is dropped. */
OperationsStage operations_stage(const JobState *state);

/* Whether it is on its way to being accepted. */
bool operations_are_pending(const JobState *state);
/* Whether a step of it is open or still to come. */
bool operations_have_work(const JobState *state);
/* Whether a trial is open or still to come, which may change its constraints. */
bool operations_are_held(const JobState *state);
/* Whether the latest build made any other fuzzer. */
bool operations_have_company(const JobState *state);
/* Whether it makes all the calls of this plain harness. It may not of one from a recording. */
bool operations_cover(const JobState *state, const char *fuzzer);

/* Whether a crash of this fuzzer goes to a trial before it is counted. */
bool operations_want_trial(const JobState *state, const char *fuzzer, const char *signature);

/* Whether it keeps this crash of a turn for a trial. `turn` is that step's input. */
bool operations_take_crash(JobState *state, const Json *turn, const Json *crash);

/* Takes a finished step that was not cancelled, after the rest of the state has. */
void operations_record(JobState *state, const FinishedStep *step);

/* Leaves the crashes that wait for a trial to triage. */
void operations_release_crashes(JobState *state);

/* Begins a reseeding on a plateau, and gives up a step that no time is left for. */
void operations_review(const Situation *job);

/* The stage whose step can start now, or OPERATIONS_IDLE. Crashes that wait mean a trial. */
OperationsStage operations_next(const Situation *job);

Json *operations_trial_input(const Situation *job);
Json *operations_repair_input(const Situation *job);
