/*
 * The calls of one plain harness: operations in a fixed order, with the objects that pass between
 * them. It takes from the operations what each call needs, leaves and owns.
 *
 * No trial corrects a plain harness, so a sequence has no call whose custody is in doubt, and none
 * that takes an object over.
 */
#pragma once

#include "planner/operations/repertoire.h"

typedef struct {
    const Operation *operation;
    int objects[POSITION_RESULT + 1]; /* the ids of those that it is given and leaves; 0 is null */
    const Call *recorded;             /* whose values and result it has; or NULL */
    guint rivals; /* it is one of so many in a row, of which the input picks one */
    bool loops;   /* it is repeated with all that follow, for as long as it succeeds */
} Link;

typedef struct {
    GArray *links;
    const Operation *target; /* for whose sake the others are made */
    const Operation *reader; /* gets the document */
    const Calls *slice;      /* the recording that it follows, or NULL */
    int objects;             /* how many it has */
    /* A leg of a round trip has ordinary values, goes on only while its calls succeed, and keeps
     * what the last one leaves at the position `output`. */
    bool is_leg;
    int output;
} Sequence;

Sequence *sequence_new(const Operation *target);
void sequence_free(Sequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sequence, sequence_free)

static inline Link *sequence_at(const Sequence *sequence, guint position)
{
    return &g_array_index(sequence->links, Link, position);
}

bool sequence_has(const Sequence *sequence, const Operation *operation);

/* Appends a copy, and gives an id to each object that the call leaves and that has none yet. */
Link *sequence_add(Sequence *sequence, Link link);

/* Whether a plain harness can make this call. `recorded` may be NULL. */
bool sequence_admits(const Operation *operation, const Call *recorded);

/*
 * Makes a function's objects, gives it the input, then finishes and prints what comes of that. NULL
 * if there is no such way.
 */
Sequence *sequence_around(Repertoire *repertoire, const ApiFunction *function);
