/*
 * The job's state: one JSON object that sums up every finished step. docs/nodes.md lists its keys.
 * Nothing here decides what happens next, and nothing does I/O.
 */
#pragma once

#include "workflow/node.h"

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

/* The state of a job that has not begun. */
Json *checkpoint_new(void);

void checkpoint_record(Json *state, const FinishedStep *step);

/* Remembers a step that will not finish, so that a resume can start it again. */
void checkpoint_interrupt(Json *state, Node node, const Json *input);

/* Takes the user's versions of these sources from `folder`, and notes the steps that they undo. */
void checkpoint_take_edits(Json *state, const char *folder, char *const *names);

/* Whether a source is the user's, so that no step may replace it. */
bool checkpoint_keeps(const Json *state, const char *name);

/* The steps that come once before fuzzing, and again after a repair or an edit, are "due". */
bool checkpoint_is_due(const Json *state, Node node);
void checkpoint_set_due(Json *state, Node node, bool due);

/* The facts of the node's latest recorded step, or NULL. */
const Json *checkpoint_facts(const Json *state, Node node);
