/* Repairs of a failed build. Each is an edit of the recipe, chosen by what the log shows. Pure. */
#pragma once

#include "workflow/node.h"

typedef struct {
    const char *log;
    const Json *made_archives; /* by the repository's own build, relative to its root */
} Evidence;

typedef struct {
    const char *name;
    const char *effect; /* for the job's log */
    Node rebuild;       /* the first node that the edit matters to */
    /* Returns whether it changed the recipe. It does not if its edit is there already. */
    bool (*apply)(Json *recipe, const Evidence *evidence);
} Rule;

/* Applies the first rule that changes the recipe, and returns it. NULL if none does. */
const Rule *rules_repair(Json *recipe, const Evidence *evidence);
