/* The crashes of a job that have no verdict yet. Nothing here does I/O. */
#pragma once

#include "workflow/situation.h"

/* Where the output folder has the input of each distinct crash. */
#define UNTRIAGED_INPUTS "fuzz/out/artifacts"

/*
 * One row for each signature, whether it is in triage, queued for it or waiting for a trial:
 * `signature`, `fuzzer`, `artifact` (the input in its step's folder), `input` (where the summary
 * copies that) and `error` (why its triage failed). `open` has the unfinished steps, or is NULL.
 */
Json *untriaged_list(const JobState *state, const Json *open);

/* False for a job that has stopped in a way that triage cannot outlast. */
bool untriaged_can_be_judged(const JobState *state);

/*
 * The crash, or the hang, whose triage can start, or NULL. Crashes go one at a time, so that each
 * is compared with all earlier findings and the turns keep their slots. A hang takes seconds and
 * can only be the same as a hang, so those queue apart.
 */
Json *untriaged_next(const Situation *job, bool hang);

/* Takes that out of the queue, as the step's input. */
Json *untriaged_take(const Situation *job, bool hang);
