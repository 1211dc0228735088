/* Private to the module: each source appends what it knows of a call's function. */
#pragma once

#include "contract/contract.h"

void declared_add(GArray *facts, const Api *api, const ApiFunction *function);
void stated_add(GArray *facts, const Json *rows, const char *operation);
void observed_add(GArray *facts, const Api *api, const Recording *recording,
                  const ApiFunction *function);

bool observed_follows(const Calls *slice, const Calls *calls, bool as_a_whole);

static inline void facts_add(GArray *facts, FactSource source, Fact fact)
{
    fact.source = source;
    g_array_append_val(facts, fact);
}
