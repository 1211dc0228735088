/* Cuts a history into short sequences of calls that share objects. */
#pragma once

#include "recorder/history.h"

#define MAX_SLICE_ACTIONS 64

typedef struct {
    const Action *action;
    guint repeats, span; /* if it ends the second round of a loop: the rounds, and their length */
} SliceStep;

/* Each object that a step uses is made by an earlier one. */
typedef struct {
    SliceStep steps[MAX_SLICE_ACTIONS];
    guint count;
    const Argument *document; /* its main input, or NULL */
} Slice;

typedef void SliceVisitor(const Slice *slice, void *context);

void slices_cut(const History *history, SliceVisitor *visit, void *context);

/* The argument of an action that is most likely a main input, or NULL. */
const Argument *action_document(const Action *action);

/* A hash of the function and of the constants that select code in it. */
guint64 action_signature(const Action *action);
