/*
 * Whose fault a crash is, in any language. Nothing in this folder does I/O.
 *
 *   harness_error   evidence shows a misuse (misuse.c)
 *   possible        the crash needs something that Sherpa has only guessed (assumption.c)
 *   bug             neither
 */
#pragma once

#include "calls/recording.h"
#include "crash/report.h"
#include "runner/judge/control.h"
#include "workflow/crashes.h"

typedef enum {
    REPLAY_CRASHED,
    REPLAY_SURVIVED,
    REPLAY_CUT_SHORT, /* the job's time ran out first */
    REPLAY_LEFT_OUT,  /* a trial has replayed it, or its fuzzer is no longer built */
} ReplayEnd;

/* What only the reader of a language's reports can tell. Both may be NULL. */
typedef struct {
    char *misuse; /* a sentence that shows one */
    char *guess;  /* a sentence that the harness has assumed */
} Remarks;

typedef struct {
    const Report *report;
    ReplayEnd replay;
    const Calls *calls; /* up to the crash, and as few and as ordinary as it allows */
    bool is_generated;  /* or else a person has written the harness, and vouches for its calls */
    bool is_cut_short;  /* the job's time ran out during the experiments */
    Control control;
    const Json *constraints; /* may be NULL */
    const char *opening;     /* the called function's source before a failed assertion, or NULL */
    Remarks remarks;
    bool is_list;               /* the calls are those of several inputs, which have no controls */
    const Recording *recording; /* may be NULL */
    bool is_of_model;           /* which is a generated harness with no trace */
} Evidence;

typedef struct {
    char *sentence;
    /* Items for `constraints` in .sherpa.yaml that settle it. Either is "" if there is none. */
    char *if_true, *if_false;
} Assumption;

/* Declare it as: g_auto(Verdict) verdict = judge(...); */
typedef struct {
    const char *name;
    char *reason;
    Assumption assumption; /* its texts are NULL unless the verdict is `possible` */
    /* It is about this harness's calls, so other calls may yet prove the same crash a bug. */
    bool is_of_calls;
    bool needs_recording; /* without one it would be `possible` */
} Verdict;

Verdict judge(const Evidence *evidence);

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

/* Whether the report alone shows a misuse, so that no experiment is worth its time. */
bool judge_needs_no_more(const Evidence *evidence);

/* The call that was under way in a stack, or NULL. */
const Call *judge_call_in(const Calls *calls, const GPtrArray *stack);
