/* What a function's own text says about who is to blame for its statement at `at`. */
#pragma once

#include "crash/body.h"

/*
 * Whether the statement only does as the caller says: the parameters alone choose the memory and
 * how much of it, and the function has been told nothing else against which to check them.
 */
bool blame_passes_access(const Body *body, bool writes);

/* Whether the function frees what it is given, so that the caller chose the moment. */
bool blame_passes_release(const Body *body);

/* Whether the function allocates as much as it is asked for, and only returns the block. */
bool blame_passes_block(const Body *body);

/* Whether the frame's column lies in the target of an assignment. */
bool blame_is_in_target(const Body *body);

/*
 * The first of the statements that one check would guard along with this one: those that reach
 * memory by the same names with no branch between them, and all the writes through one cursor.
 */
int blame_first_overrun(const Body *body, bool writes);

/*
 * The expression before the "->" at the frame's column, or NULL. `origin` is then the statement
 * that last assigned to it, or -1 if the function was given it.
 */
char *blame_pointer(const Body *body, int *origin);
