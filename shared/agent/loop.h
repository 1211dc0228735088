/*
 * The repair loop. A model only chooses the next action; this code decides whether it happens, what
 * the model hears of it, and when the work is over.
 *
 * It is a state machine. All that it knows is one JSON object, which may be saved after any call
 * and taken up by another process. It never runs a check or asks a person itself: it waits, and its
 * host brings the answer, at once or days later.
 *
 *     READY --ask, perform--> READY | AWAITS_CHECK | AWAITS_APPROVAL | OVER
 *     AWAITS_CHECK --take_checks--> READY | OVER
 *     AWAITS_APPROVAL --take_decision--> READY
 */
#pragma once

#include "agent/action.h"
#include "agent/desk.h"
#include "agent/guard.h"
#include "llm/model.h"

#define LOOP_MIN_CONTEXT_BYTES 12000

typedef struct {
    int steps;
    int edits;
    double tokens;
    double seconds; /* of asking, acting and checking; waiting for a person is free */
    size_t context_bytes;
} LoopBudget;

/* What the host provides. It holds no progress, and is made anew after a restart. */
typedef struct {
    Desk desk; /* the loop supplies its `edits` */
    const Guard *guard;
    unsigned actions;            /* a set of ActionKind */
    const Json *checks;          /* rows {name, about, required} */
    const char *failure_pattern; /* see failure_read */
    LoopBudget budget;
    const char *key; /* the model's, to be kept out of everything */
    const Stop *stop;

    /* Each may be NULL. */
    /* Why an edit may not be made, or NULL. `before` is empty for a new file. */
    char *(*vet)(const char *path, const GString *before, const GString *after, void *context);
    char *(*find_symbol)(const char *name, void *context);
    /* Gets {step, action, summary, code, duration_ms, approval, feedback?}: no source, no secret.
     */
    void (*audit)(const Json *entry, void *context);
    void *context;
} LoopHost;

typedef enum {
    LOOP_READY,
    LOOP_AWAITS_CHECK,
    LOOP_AWAITS_APPROVAL,
    LOOP_OVER,
} LoopPhase;

/* `memory` may be NULL. Its notes on `topic` join the task, and new ones get that topic. */
Json *loop_new(const LoopHost *host, const char *task, const Json *memory, const char *topic);

LoopPhase loop_phase(const Json *state);

/* Performs the next action of the last reply, or else asks for more. Fails only with
 * FAULT_CANCELLED. */
MUST_CHECK bool loop_ask(const LoopHost *host, Json *state, Model *model, const Json *prompts,
                         GError **error);

/* Performs the first action of a reply, whoever wrote it. */
void loop_perform(const LoopHost *host, Json *state, const char *reply);

/* The name of the check that is awaited. */
const char *loop_awaited_check(const Json *state);

/*
 * Takes rows {name, passed, output, seconds, class?}: the awaited check's, and those of any others
 * that ran on the same files. `class` is as for failure_read.
 */
void loop_take_checks(const LoopHost *host, Json *state, const Json *results);

/* The {digest, path, diff, reason} of the edit that awaits approval. */
const Json *loop_awaited_approval(const Json *state);

/* An approval counts only for the awaited action's digest, and only this once. */
void loop_take_decision(const LoopHost *host, Json *state, const char *digest, bool approved);

/* Ends the work for a reason of the host's. docs/safe-fix.md lists the statuses. */
void loop_end(Json *state, const char *status, const char *reason);

bool loop_succeeded(const Json *state);

/* The workspace with the edits so far. */
Desk loop_desk(const LoopHost *host, const Json *state);

/* {status, reason, summary, steps, edits, changed_files, checks, usage, duration_sec} */
Json *loop_result(const LoopHost *host, const Json *state);

/* What this run has to add to the memory. */
const Json *loop_notes(const Json *state);
