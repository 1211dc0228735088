/* Private to the judge: the grounds for each verdict but `bug`. */
#pragma once

#include "crash/symptom.h"
#include "runner/judge/judge.h"

/* The call that is at fault: the last, or for a leak the one that allocated. NULL if none is known.
 */
const Call *grounds_faulting_call(const Evidence *evidence);

/* Each gives a sentence, or NULL. Only the last needs experiments. */
const char *misuse_in_stacks(const Report *report);
char *misuse_in_calls(const Evidence *evidence);
char *misuse_in_experiments(const Evidence *evidence);

/* A guess that the crash rests on, and the rule that would forbid it. */
typedef struct {
    char *sentence; /* NULL if there is none */
    const Call *call;
    const char *argument; /* "" for the call as a whole */
    const char *rule;
    const char *rule_argument;
} Guess;

/* The first that the user has not vouched for. */
Guess assumption_find(const Evidence *evidence);
