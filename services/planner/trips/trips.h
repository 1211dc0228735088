/* The harness of round trips, which only the detect node runs. calls/trips.h has its contract. */
#pragma once

#include "planner/synthesize/synthesis.h"
#include "planner/trips/pairs.h"

typedef struct {
    const GArray *pairs;
    Json *rows;     /* one of TRIPS_FILE for each */
    bool is_binary; /* by its samples, the library's format is no text */
} Trips;

/* Writes it and adds it to the recipe, if the API suggests any pair. */
MUST_CHECK bool trips_add(const Synthesis *synthesis, GError **error);

/* "NAME PATH:LINE" of a function's definition, with the path that a stack trace would have. */
char *trips_place(const Api *api, const ApiFunction *function);

/* For LanguageTraits. */
void trips_find_native(const Means *means, GPtrArray *legs);
const char *trips_write_native(const Synthesis *synthesis, const Trips *trips, GError **error);
void trips_find_java(const Means *means, GPtrArray *legs);
const char *trips_write_java(const Synthesis *synthesis, const Trips *trips, GError **error);
