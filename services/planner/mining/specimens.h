/* The files of a repository that look like its library's input. */
#pragma once

#include "planner/mining/listing.h"
#include "planner/mining/variety.h"

typedef enum {
    SPECIMENS_LIKELY,     /* of a format that the API names, or kept with tests and examples */
    SPECIMENS_OF_FUZZING, /* the same, among what belongs to the repository's own fuzzing */
    SPECIMENS_PROSE,      /* the start of any other text, which some libraries do read */
} Specimens;

void specimens_offer(Variety *variety, const Samples *samples, const Api *api, Specimens which);
