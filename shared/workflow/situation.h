/* Everything that the router may know about a job. */
#pragma once

#include "workflow/spec.h"
#include "workflow/state.h"

typedef struct {
    JobSpec spec;
    JobState *state;           /* which the router updates */
    const Json *open;          /* `node` and `input` of each unfinished step */
    double spent_sec;          /* of the present budget; a resume brings a fresh one */
    double observe_sec;        /* the setting, which only budget_admit needs */
    const FinishedStep *ended; /* the step that is being routed, or NULL */
} Situation;

/* The input of an open step of the node, or NULL. Unless it is NULL, `fuzzer` is the step's. */
const Json *situation_open(const Situation *job, Node node, const char *fuzzer);

/* How many such steps there are. */
int situation_count(const Situation *job, Node node, const char *fuzzer);

/* Whether no step is open. */
bool situation_is_idle(const Situation *job);

/* Whether a synthesize, build or trial is open. They write the same files, and never overlap. */
bool situation_is_making_harnesses(const Situation *job);
