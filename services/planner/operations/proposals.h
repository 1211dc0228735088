/* Short programs for the operations' harness, which a trial screens and which then seed its corpus.
 */
#pragma once

#include "planner/operations/repertoire.h"

typedef struct {
    const GPtrArray *documents; /* GBytes; never empty */
    const GPtrArray *phrases;   /* GBytes: keys, queries and other short texts */
    const GPtrArray *replays;   /* GBytes: inputs that make recorded calls; may be NULL */
} Material;

/* An array of GBytes. Each operation is tried alone before any is tried with another. */
GPtrArray *proposals_make(const Repertoire *repertoire, Material material);

/* More of them, with other documents and choices, for an array of Operation. */
GPtrArray *proposals_for_goals(const Repertoire *repertoire, Material material,
                               const GPtrArray *goals, guint32 seed);
