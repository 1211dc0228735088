/*
 * Conditions that a function asserts in a macro which its build has turned off. Nothing here does
 * I/O.
 *
 * A library with one type for several kinds of value often states so which kind a function takes.
 * No run shows whether such a condition has held, so a crash behind it is in doubt.
 */
#pragma once

#include "runner/triage/usage.h"

/* A reason if the function, or one that it merely wraps, opens with such a condition; or NULL. */
char *preconditions_objection(const Usage *usage, const ApiFunction *function);
