/*
 * A job's state: all that its finished steps have come to. It is stored as JSON, whose keys only
 * the tables in state.c know. Nothing here decides anything, or does I/O.
 *
 * No text is NULL: one that is not set is empty. A list or a map is never NULL either. A document
 * is a step's input or facts, or a row of a report, and is NULL if there is none. The state owns
 * them all. Records are chained by `next`, oldest first.
 */
#pragma once

#include "workflow/node.h"

/* A node's latest recorded step. An error of a side step does not replace it. */
typedef struct {
    const char *folder;
    const char *outcome;
    Json *facts; /* document */
} LatestStep;

typedef struct FuzzerRecord {
    struct FuzzerRecord *next;
    const char *name;
    int turns;
    double cpu_sec;
    double wall_sec;
    double executions;
    double yield;        /* new edges a second, of late */
    int barren_turns;    /* the turns in a row that found nothing new */
    int failed_turns;    /* and that ended badly with no crash to show */
    bool crashing;       /* in its latest turn */
    bool blocked;        /* then, and no input ran to its end */
    bool rewritten;      /* since its latest turn */
    const char *retired; /* why it gets no more turns */
    Json *detail;        /* document: its latest turn's row of `run_details` */
    Json *artifacts;     /* list of the inputs of its crashes */
} FuzzerRecord;

/* A fuzzer's `retired`, if it ended badly with no crash to show. */
#define RETIRED_AS_FAILED "failed"

typedef struct CrashRecord {
    struct CrashRecord *next;
    const char *name; /* the signature */
    double hits;
    const char *finding; /* its id, after triage */
    bool repaired;       /* other calls could still change its verdict */
    Json *culprits;      /* list of the fuzzers whose calls were at fault */
} CrashRecord;

/* What trials have made of a crash of the operations harness. */
typedef struct TrialRecord {
    struct TrialRecord *next;
    const char *name; /* the signature */
    int trials;
    bool incurable;
} TrialRecord;

typedef struct FixRecord {
    struct FixRecord *next;
    const char *name; /* the finding's id */
    int rounds;
    bool over; /* another round would not help */
} FixRecord;

/* In a job that is counted in executions, where a fuzzer's count ends. */
typedef struct CountRecord {
    struct CountRecord *next;
    const char *name;    /* the fuzzer's */
    const char *edition; /* which build and patch it is of */
    double ends_at;
} CountRecord;

/* Each stage names the step that comes next, until that is recorded, so a resume needs no more. */
typedef enum {
    OPERATIONS_IDLE,
    OPERATIONS_TO_BUILD,
    OPERATIONS_TO_REPAIR, /* synthesize, with the compiler's errors */
    OPERATIONS_TO_TRY,
    OPERATIONS_TO_MEASURE, /* on a plateau */
    OPERATIONS_TO_RESEED,  /* synthesize, with the coverage */
} OperationsStage;

typedef enum {
    RECORDING_UNWANTED,
    RECORDING_TO_OBSERVE,
    RECORDING_TO_SYNTHESIZE,
    RECORDING_TO_BUILD,
    RECORDING_OVER,
} RecordingStage;

/* The one generated harness that obeys constraints. Its `name` is empty if the job has none. */
typedef struct {
    const char *name;
    Json *plain; /* list of the plain harnesses beside it */
    OperationsStage stage;
    bool accepted;       /* its program has been through a trial */
    const char *dropped; /* why the job goes without it */
    int repairs;
    int reseedings;
    int tried_in_round;    /* turns up to this round began before its latest trial ended */
    bool plateau;          /* its latest turn found next to nothing */
    const char *proposals; /* the folder of the step whose seeds await a trial */
    Json *completed;       /* list of the operations that have returned */
    Json *crashes;         /* list of those that wait for a trial */
    TrialRecord *tried;
} OperationsHarness;

/* What the detectors' turns have come to. */
typedef struct {
    const char *folder;  /* of the latest that has ended well */
    const char *build;   /* the folder of the build step from which its programs stem */
    Json *accounts;      /* map from a detector's name to {ran, account} */
    double cpu_sec;      /* with their builds */
    double fuzz_cpu_sec; /* without those, which is their part of the job's */
    double at_cpu_sec;   /* the job's, when the latest ended */
    bool is_over;        /* for the present budget */
} Detection;

/* Of the build. */
typedef struct {
    int attempts;
    Json *fingerprints; /* list: each failure with the rule that was tried on it */
    bool repeated;      /* the latest is there twice */
    Json *rule_hits;    /* list */
    int noop_streak;
    const char *terminal_reason;
} RepairHistory;

/* The fuzzers in use, if they are built with patches. */
typedef struct {
    const char *folder; /* of the check that built them */
    Json *findings;     /* list of ids */
    Json *edits;        /* list */
} PatchedCopy;

typedef struct {
    double first_execution_sec; /* 0 until there is one */
    double fuzz_cpu_sec;
    double steps[NODE_COUNT];
} JobTiming;

/* The `message` is empty unless the job has failed. */
typedef struct {
    const char *step;
    const char *message;
    const char *build_error_kind;
    const char *build_error_code;
    const char *run_error_kind;
    bool stopped; /* by the user */
} JobFailure;

typedef struct {
    bool due[NODE_COUNT]; /* init to build: yet to succeed, or undone by a repair or an edit */
    LatestStep latest[NODE_COUNT];
    const char *last_step;
    Json *sources; /* map from a name under fuzz/ to the folder with its latest version */
    Json *edited;  /* map of the names that are the user's, which no step replaces */
    int build_attempts;
    RepairHistory repairs;
    Json *next_repair; /* document: the input of a fix_build step that is to start */

    const char *base_folder; /* of the step that has built the base */
    OperationsHarness operations;
    RecordingStage recording;
    Detection detection;
    FuzzerRecord *fuzzers;
    CountRecord *counts;
    Json *rounds;             /* list of the latest rows of `run_batch_plan` */
    const char *fuzzing_over; /* why no further round starts */
    bool unmeasured;          /* the corpus may have grown since the last measure */

    CrashRecord *crashes;
    Json *untriaged; /* list of triage's inputs; one with an `error` waits for a resume */
    Json *findings;  /* list of the rows of `findings` */
    FixRecord *fixes;
    Json *next_fix; /* document: the input of a fix_crash step that is to start again */
    PatchedCopy patched;

    JobTiming timing;
    double charged_cpu_sec;   /* the fuzzers', within the present budget */
    double approved_sec;      /* of approved patches, which triage and coverage get back */
    Json *model_usage;        /* map: the sums of the steps' counts */
    double model_rests_until; /* the job's time until which a model that failed is not asked */
    Json *errors;             /* map from work that failed to its message, until it succeeds */
    JobFailure failure;

    GStringChunk *texts;
} JobState;

/* Of a job that has not begun. */
JobState *state_new(void);

/* Any key may be absent, and `stored` NULL. The result borrows nothing. */
JobState *state_read(const Json *stored);
Json *state_write(const JobState *state);

void state_free(JobState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobState, state_free)

/* A copy that lives as long as the state. NULL gives an empty one. */
const char *state_text(JobState *state, const char *text);

/* Replaces a document, a list or a map by `value`, which it takes over. */
void state_replace(Json **field, Json *value);

/* The record of that name, or a blank one with an empty `name`. */
const FuzzerRecord *state_fuzzer(const JobState *state, const char *name);
const CrashRecord *state_crash(const JobState *state, const char *signature);
const TrialRecord *state_trials(const JobState *state, const char *signature);
const FixRecord *state_fix(const JobState *state, const char *id);

/* The same for a change: a record that is missing is added. */
FuzzerRecord *state_add_fuzzer(JobState *state, const char *name);
CrashRecord *state_add_crash(JobState *state, const char *signature);
TrialRecord *state_add_trials(JobState *state, const char *signature);
FixRecord *state_add_fix(JobState *state, const char *id);
CountRecord *state_add_count(JobState *state, const char *fuzzer);

void state_clear_operations(JobState *state);
void state_clear_failure(JobState *state);
/* Takes the fact `patched` of a fix_crash step, or NULL for the checkout as it is. */
void state_set_patched(JobState *state, const Json *patched);
Json *state_patched(const JobState *state);

/* The facts of the node's latest recorded step, or NULL. */
const Json *state_facts(const JobState *state, Node node);

/* The names of the fuzzers that the latest build made, best first. */
const Json *state_built(const JobState *state);

/* The commit before the change, or "" in a job with no base. */
const char *state_base(const JobState *state);

/* Whether the job has a base that is not built. */
bool state_awaits_base(const JobState *state);

/* The number of the latest round, or 0. */
int state_round(const JobState *state);

/* Whether a source is the user's, so that no step may replace it. */
bool state_keeps(const JobState *state, const char *name);

bool state_has_failed(const JobState *state);

/* Whether this fuzzer is of the operations harness. */
bool state_is_operations(const JobState *state, const char *fuzzer);

/* Whether a step that makes or uses the recording is open or still to come. */
bool state_awaits_recording(const JobState *state);
