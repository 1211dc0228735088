/* Repairs of a failed build. Each is an edit of the recipe, chosen by what the log shows. Pure. */
#pragma once

#include "workflow/node.h"

typedef struct {
    const char *log;
    const Json *made_archives; /* by the repository's own build, relative to its root */
} Evidence;

typedef struct {
    const char *rule;   /* NULL if there is no repair */
    const char *effect; /* for the job's log */
    Node rebuild;       /* the first node that the edit matters to */
} Repair;

/*
 * Applies the first rule that changes the recipe. A log tells of each rung or fuzzer that failed,
 * and the first of them has the first turn: a lower rung may fail only for being the wrong way.
 */
Repair rules_repair(Json *recipe, const Evidence *evidence);
