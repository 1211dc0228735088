/*
 * The round trips that a library's API suggests, in any language. Nothing here does I/O.
 *
 * These are only candidates. The detect node turns on those that hold on the samples.
 */
#pragma once

#include "apimodel/api.h"

/* Calls that take text or bytes and give text or bytes. */
typedef struct {
    /* A parser and a printer of what that makes; or twice the same function, which converts. */
    const ApiFunction *reader, *writer;
    const char *takes, *gives;   /* types, of which only equal ones fit together */
    bool takes_text, gives_text; /* a NUL ends it */
    char *plan;                  /* the calls, as the language writes them down */
} Leg;

/* An array of Leg. It takes each plan over. */
GPtrArray *legs_new(void);
void legs_add(GPtrArray *legs, Leg leg);

/* An encoder and a decoder; or twice the same leg, which parses and prints. */
typedef struct {
    const Leg *there, *back;
    int distance; /* between the two functions' names */
} Pair;

/* An array of Pair that borrows the legs: the printers in their order, then the nearest names. */
GArray *pairs_of(const GPtrArray *legs);

static inline bool pair_prints(const Pair *pair)
{
    return pair->there == pair->back;
}

/* The function that writes the form in between, and the one that reads it. */
static inline const ApiFunction *pair_writer(const Pair *pair)
{
    return pair->there->writer;
}

static inline const ApiFunction *pair_reader(const Pair *pair)
{
    return pair->back->reader;
}

/* The digits with which an input names the pair. They depend on nothing but its functions. */
char *pair_seal(const Pair *pair);
