/*
 * What happens next in a job. These functions are pure: they update the situation's state, fill in
 * a decision, and touch nothing else.
 *
 * After any of them the job has an open step, starts one, or ends, so it can never hang.
 */
#pragma once

#include "workflow/situation.h"

#define ROUTER_CANCELLED "cancelled by user"

/* Declare it as: g_auto(Decision) decision = {0}; */
typedef struct {
    Json *next;         /* `node` and `input` of each step to start; NULL if there is none */
    const char *reason; /* a constant */
    bool halt;          /* stop the open steps */
    bool ends_job;
} Decision;

void decision_clear(Decision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decision, decision_clear)

/* For a new job, and for one that is resumed. No step may be open. */
void router_begin(const Situation *job, Decision *decision);

/* Before that, for a job that is given more time: it fuzzes again, even if it had finished. */
void router_extend(JobState *state);

/* For a job that renewal_interrupts, once its steps are dropped. */
void router_renew(const Situation *job, Decision *decision);

/* The step must be no longer among the open ones. */
void router_route(const Situation *job, const FinishedStep *step, Decision *decision);

void router_cancel(const Situation *job, Decision *decision);

/* Whether the job would go on if this step failed. */
bool router_can_do_without(const JobState *state, Node node, const Json *input);

/* Starts what can start. A job that has failed halts its open steps first, and then calls again. */
void router_advance(const Situation *job, Decision *decision);
