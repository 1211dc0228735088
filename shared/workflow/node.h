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

/* A step that has ended, as the router sees it. */
typedef struct {
    Node node;
    const Json *input;
    const Outcome *outcome;
    const char *folder;   /* the attempt's, relative to the output folder; "" if it left none */
    char *const *sources; /* the names that it wrote directly under fuzz/, or NULL */
    double seconds;       /* how long it ran */
    double job_began_at;  /* the Unix time at which the job would have begun, had it never waited */
    const GPtrArray *set_aside; /* the user's files that publishing has moved, for the log */
} FinishedStep;

/* The stored keys of inputs and facts that are about the operations harness. */
#define INPUT_ADD_OPERATIONS "candidate" /* build: add it to the fuzzers of the build before */
#define INPUT_RESEED "aim"               /* synthesize: propose seeds for what is unreached */
#define FACT_OPERATIONS "candidate"      /* synthesize: its name */
#define FACT_PLAIN "scouts"              /* synthesize: the plain harnesses */
#define FACT_OPERATIONS_ERRORS "candidate_errors" /* build */
#define FACT_INCURABLE "standing"                 /* trial: of a crash that no rule can avoid */

#define FACT_BASE "base"  /* init: the commit before the change, in a job with a base */
#define INPUT_BASE "base" /* prepare: build that commit */

/* run: the names of the detectors whose turn it is. Such a step has no `fuzzer`. */
#define INPUT_DETECTORS "detectors"

/* A side step runs beside the fuzzers' turns. The job can go on without any but the last. */
typedef enum {
    SIDE_NONE,
    SIDE_OPERATIONS, /* it builds, repairs, tries or reseeds the operations harness */
    SIDE_RECORDING,  /* it makes or uses the recording */
    SIDE_DETECTORS,
    SIDE_BASE, /* it builds the library as it was before the change */
} Side;

Side node_side(Node node, const Json *input);
