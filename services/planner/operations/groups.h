/*
 * A large API in groups. The operations that take or give one type are a group, and the harness's
 * mutator mostly extends an input within the groups of its steps.
 */
#pragma once

#include "planner/operations/repertoire.h"

/* The types of its first two objects, and then of one that it gives. Each may be NULL. */
#define GROUPS_OF_OPERATION 3
void groups_of(const Operation *operation, const ObjectType *types[static GROUPS_OF_OPERATION]);

/* In a smaller API, an operation that is drawn from them all is seldom a stranger to the input. */
bool groups_are_needed(const Repertoire *repertoire);

/* Sets `leads` of the few operations that are the shortest way to much code. */
void groups_find_leaders(const Repertoire *repertoire);
