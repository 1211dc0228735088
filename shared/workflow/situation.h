/* Everything that the router may know about a job, and what it decides. */
#pragma once

#include "workflow/node.h"
#include "workflow/spec.h"

typedef struct {
    JobSpec spec;
    Json *state;        /* the checkpoint, which the router updates */
    const Json *open;   /* `node` and `input` of each unfinished step but the one being routed */
    double spent_sec;   /* of the present budget; a resume brings a fresh one */
    double observe_sec; /* the setting, which only budget_admit needs */
} Situation;

/* The input of an open step of the node, or NULL. Unless it is NULL, `fuzzer` must be the step's.
 */
const Json *situation_open(const Situation *job, Node node, const char *fuzzer);

/* Declare it as: g_auto(Decision) decision = {0}; */
typedef struct {
    Json *next;         /* `node` and `input` of each step to start; NULL if there is none */
    const char *reason; /* a constant */
    bool halt;          /* stop the open steps */
    bool ends_job;
} Decision;

/* Adds a step, and returns its input for the caller to fill. */
Json *decision_start(Decision *decision, Node node);

void decision_clear(Decision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decision, decision_clear)
