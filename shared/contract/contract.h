/*
 * What is known of how a function must be called, and how it is known. Nothing here does I/O.
 *
 * The generator reads a fact to choose what to pass. The judge reads its source: a crash is a bug
 * only if every fact that it rests on has a source that supports one.
 */
#pragma once

#include "apimodel/api.h"

/* Strongest first. */
typedef enum {
    SOURCE_USER,     /* .sherpa.yaml, constraints.json, or a harness that a person wrote */
    SOURCE_DECLARED, /* a type, or the place of a length beside its buffer */
    SOURCE_CODE,     /* the body tests it, bounds it or reads up to its terminator */
    SOURCE_OBSERVED, /* the library's own callers do so */
    SOURCE_GUESS,    /* a name, a comment or a trial: it steers fuzzing, and supports no bug */
} FactSource;

static inline bool source_supports(FactSource source)
{
    return source < SOURCE_GUESS;
}

/* With this rule the user vouches for any value of an argument, or for any order of a call. */
#define RULE_ALLOWED "allowed"

/* Each gives the source of a fact. */

/* The pointer may be null. */
FactSource contract_null(const ApiParameter *parameter);

/* The function takes any number here, because it checks the range itself. */
FactSource contract_range(const ApiParameter *number);

/* It takes any of the values that the type or the mask names. */
FactSource contract_choice(const ApiParameter *number);

/* A buffer need be no larger than its length, its type or its terminator says. */
FactSource contract_extent(const ApiFunction *function, const ApiParameter *buffer,
                           bool is_written);

/* It reports bad input through its result, and so must not end the process. */
FactSource contract_refuses(const ApiFunction *function);

/* Whether objects of a record come in kinds, so that a function may be meant for one kind only. */
bool contract_has_kinds(const Api *api, const char *record);

/* Whether one of the rows of constraints.json has this rule. `argument` is "" for none. */
bool contract_states(const Json *constraints, const char *operation, const char *argument,
                     const char *rule);
