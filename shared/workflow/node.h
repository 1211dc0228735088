/* The nodes of the workflow, and what a step of one can report. docs/nodes.md has their data. */
#pragma once

#include "base/json.h"

typedef enum {
    NODE_INIT,
    NODE_PREPARE,
    NODE_PLAN,
    NODE_SYNTHESIZE,
    NODE_BUILD,
    NODE_FIX_BUILD,
    NODE_OBSERVE,
    NODE_TRIAL,
    NODE_RUN,
    NODE_TRIAGE,
    NODE_MEASURE,
    NODE_FIX_CRASH,
    NODE_CHECK,
    NODE_SUMMARY,
    NODE_COUNT
} Node;

const char *node_name(Node node);
MUST_CHECK bool node_parse(const char *name, Node *node, GError **error);

typedef enum {
    OUTCOME_OK,
    OUTCOME_BUILD_FAILED,  /* prepare, build: the library or at least one fuzzer did not build */
    OUTCOME_UNREPAIRED,    /* fix_build: nothing could be changed */
    OUTCOME_FUZZER_FAILED, /* run: the fuzzer ended badly, with no crash to show */
    OUTCOME_ERROR,         /* any node: the step could not do its work */
    OUTCOME_CANCELLED,     /* any node: the user stopped the job */
    OUTCOME_COUNT
} OutcomeKind;

const char *outcome_name(OutcomeKind kind);

typedef struct {
    OutcomeKind kind;
    Json *facts;   /* an object; it is recorded for the router and for later steps */
    char *message; /* one line for the log; unless the outcome is OK, its cause and remedy */
    Fault fault;   /* of OUTCOME_ERROR */
} Outcome;

/* Sets the kind and the message, and returns true so that a node can end with it. */
bool outcome_set(Outcome *outcome, OutcomeKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)
