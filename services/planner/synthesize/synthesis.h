/* What the writers of harnesses have to work with. */
#pragma once

#include "planner/mining/samples.h"
#include "planner/plan/means.h"

typedef struct {
    const Step *step;
    const Means *means;
    const Samples *samples;
    const Samples *imports;     /* NULL if the job has no imported harness */
    const GPtrArray *documents; /* GBytes; never empty */
    const char *dictionary;     /* relative to fuzz/, or NULL */
    Json *recipe;
    Json *facts;
    const GPtrArray *recorded; /* GBytes: what the library's own programs passed */
    /*
     * The job has fuzzers already. Their crashes and repairs are of the sources that they have, so
     * those stay and only get seeds. The operations harness is written again.
     */
    bool is_addition;
} Synthesis;

/* Adds an array of GBytes to a fuzzer's corpus. */
MUST_CHECK bool synthesis_add_seeds(const Synthesis *synthesis, const char *fuzzer,
                                    const GPtrArray *seeds, GError **error);
