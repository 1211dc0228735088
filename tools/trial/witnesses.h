/*
 * Inputs that are known to run well, by the operations in them. A rule that avoids one crash by
 * chance tends to break them.
 */
#pragma once

#include <glib.h>

typedef struct Witnesses Witnesses;

Witnesses *witnesses_new(void);
void witnesses_free(Witnesses *witnesses);

void witnesses_add(Witnesses *witnesses, const char *path);
void witnesses_add_folder(Witnesses *witnesses, const char *folder);

/* The paths of a few that have a step with this operation. The array is the caller's. */
GPtrArray *witnesses_of(const Witnesses *witnesses, const char *operation);
