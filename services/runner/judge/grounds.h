/* Private to the judge: the grounds for each verdict but `bug`. */
#pragma once

#include "contract/contract.h"
#include "crash/symptom.h"
#include "runner/judge/judge.h"

/* The call that is at fault: the last, or for a leak the one that allocated. NULL if none is known.
 */
const Call *grounds_faulting_call(const Evidence *evidence);

/* Whether it crashed in a function that the harness asks on the way to a call, as for a count. */
bool grounds_is_between_calls(const Evidence *evidence);

/* How many of the stack's frames are the library's. */
guint grounds_depth(const Report *report);

/* Each gives a sentence, or NULL. Only the last two need experiments. */
const char *misuse_in_stacks(const Report *report);
char *misuse_in_calls(const Evidence *evidence);
char *misuse_in_experiments(const Evidence *evidence);
char *misuse_in_contract(const Evidence *evidence, Contracts *contracts);

/* The label of a pointer that the call may have handed out, and that nothing releases; or NULL. */
const char *misuse_unreleased_output(const Calls *calls, const Call *call);

/* A guess that the crash rests on, and the rule that would forbid it. */
typedef struct {
    char *sentence; /* NULL if there is none */
    const Call *call;
    const char *argument; /* "" for the call as a whole */
    const char *rule;
    const char *rule_argument;
} Guess;

/* The first that no source supports. */
Guess assumption_find(const Evidence *evidence, Contracts *contracts);

/* The same for a model's harness, as a sentence or NULL. */
char *assumption_of_model(const Evidence *evidence);
