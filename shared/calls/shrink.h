/*
 * Makes a crashing input small: first its steps, then its numbers, then its bytes.
 *
 * What is left is what the crash needs, so the judge relies on it. The work is bounded by a count
 * of runs and not by time, so a busy machine gives the same result.
 */
#pragma once

#include "calls/input.h"

typedef struct {
    guint count;   /* of the inputs that began; 0 if there is no time for more */
    bool is_alike; /* the last of them crashed as the original does */
} Tried;

typedef struct {
    /* Runs an array of GBytes in turn, in one process, up to the first that crashes. */
    Tried (*run)(const GPtrArray *inputs, void *context);
    void *context;
    guint batch;   /* the most that it is given at once */
    int call_runs; /* for the steps and their numbers */
    int byte_runs; /* for the document and the texts */
    bool only_steps;
} Shrinker;

/* Replaces `*input` with the smallest found. */
void input_shrink(Input **input, const Shrinker *shrinker);
