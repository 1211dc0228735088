/* The complexity of all that a body can reach. The call graph is packed, for it is walked often. */
#pragma once

#include "body.h"

typedef struct Reach Reach;

/* The bodies are linked. With `only_made`, a function that is merely named is not reached. */
Reach *reach_new(const GPtrArray *bodies, bool only_made);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

int reach_of(Reach *reach, const Body *body);
