/*
 * What happens next in a job. These functions are pure: they update the situation's state, fill in
 * a decision, and touch nothing else.
 *
 * After any of them the job has an open step, starts one, or ends, so it can never hang.
 */
#pragma once

#include "workflow/checkpoint.h"
#include "workflow/situation.h"

#define ROUTER_CANCELLED "cancelled by user"

/* For a new job, and for one that is resumed. No step may be open. */
void router_begin(const Situation *job, Decision *decision);

/* For a job that renewal_interrupts, once its steps are dropped. */
void router_renew(const Situation *job, Decision *decision);

void router_route(const Situation *job, const FinishedStep *step, Decision *decision);

void router_cancel(const Situation *job, Decision *decision);

/*
 * For a job that is stopping: halts its open steps. If none is left, starts the triage of a crash
 * that can still be judged, or else the summary.
 */
void router_wind_down(const Situation *job, Decision *decision);

/* Why a job that has ended has failed, or NULL if it has not. */
const char *router_failure(const Json *state);
