/* The files of a repository that look like its library's input. */
#pragma once

#include "planner/mining/listing.h"
#include "planner/mining/variety.h"

typedef enum {
    SPECIMENS_LIKELY,     /* of a format that the API names, or kept with tests and tools */
    SPECIMENS_OF_FUZZING, /* the same, among what belongs to the repository's own fuzzing */
    SPECIMENS_PROSE,      /* the start of any other text, which some libraries do read */
} Specimens;

/* Large inputs are slow. A larger binary file gives its start, which holds its headers. */
#define SPECIMENS_SMALL_BYTES (16 << 10)

/* Offers files that are kept encoded or packed as what they stand for. */
void specimens_offer(Variety *variety, const Samples *samples, const Api *api, Specimens which);

/* Offers only the larger ones, and whole, for a format that refuses a part of a file. */
void specimens_offer_large(Variety *variety, const Samples *samples, const Api *api,
                           Specimens which);
