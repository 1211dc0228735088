/* The parts of the traits of C and C++. language.h has their contracts. */
#pragma once

#include "planner/language.h"

void native_choose(const Means *means, const GPtrArray *named, guint room, GPtrArray *targets);

bool native_extend(const Means *means, GPtrArray *targets);
void native_describe(GString *page, const Means *means, const GPtrArray *group, GHashTable *called);

MUST_CHECK bool native_write(Synthesis *synthesis, const GPtrArray *group, GError **error);
MUST_CHECK bool native_reseed(Synthesis *synthesis, const GPtrArray *groups, Outcome *outcome,
                              GError **error);
