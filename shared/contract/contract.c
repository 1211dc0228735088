#include "contract/sources.h"

#include "calls/history.h"

struct Contracts {
    const Api *api;
    const Json *rows;
    const Recording *recording;
    GHashTable *by_call; /* arrays of Fact, made when they are first asked for */
};

Contracts *contracts_new(const Api *api, const Json *rows, const Recording *recording)
{
    Contracts contracts = {api, rows, recording,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return g_memdup2(&contracts, sizeof contracts);
}

void contracts_free(Contracts *contracts)
{
    g_hash_table_unref(contracts->by_call);
    g_free(contracts);
}

const GArray *contract_of(Contracts *contracts, const Call *call)
{
    GArray *facts = g_hash_table_lookup(contracts->by_call, call);
    if (facts)
        return facts;
    facts = g_array_new(false, false, sizeof(Fact));
    g_hash_table_insert(contracts->by_call, (void *)call, facts);
    stated_add(facts, contracts->rows, call->operation);
    if (call->function)
        declared_add(facts, contracts->api, call->function);
    if (call->function && contracts->recording)
        observed_add(facts, contracts->api, contracts->recording, call->function);
    return facts;
}

static bool is_same_text(const char *one, const char *other)
{
    return g_str_equal(one ? one : "", other ? other : "");
}

static bool covers(const Fact *known, const Fact *asked)
{
    return known->kind == asked->kind && is_same_text(known->argument, asked->argument) &&
           is_same_text(known->other, asked->other) && known->least <= asked->least &&
           asked->most <= known->most;
}

FactSource contract_source(Contracts *contracts, const Call *call, Fact fact)
{
    const GArray *facts = contract_of(contracts, call);
    FactSource says[2] = {SOURCE_GUESS, SOURCE_GUESS};
    for (guint i = 0; i < facts->len; i++) {
        const Fact *known = &g_array_index(facts, Fact, i);
        bool differs = known->is_denied != fact.is_denied;
        if (covers(known, &fact))
            says[differs] = MIN(says[differs], known->source);
    }
    return says[0] < says[1] ? says[0] : SOURCE_GUESS;
}

/* A struct that the caller has declared is known by its type. */
static const char *operation_of(const Call *call)
{
    return !call ? "" : call->act == ACT_MAKE ? call->detail : call->operation;
}

Fact contract_order(const Calls *calls, const Call *call, gint64 object, const char *argument)
{
    const Call *previous = calls_previous_on(calls, call, object);
    return (Fact){previous && previous->has_failed ? FACT_FOLLOWS_FAILURE : FACT_FOLLOWS,
                  object == call_subject(call) ? NULL : argument, operation_of(previous)};
}

Fact contract_origin(const Calls *calls, const Call *call, const Value *object)
{
    const Call *maker = calls_maker(calls, object->number, NULL);
    bool is_tied = maker && call_is_given(maker, call_subject(call));
    return (Fact){FACT_MADE_BY, object->label, operation_of(maker), is_tied, is_tied};
}

bool contract_has_recording(const Contracts *contracts)
{
    return contracts->recording && recording_slices(contracts->recording)->len;
}

bool contract_is_recorded(const Contracts *contracts, const Calls *calls, bool as_a_whole)
{
    const GPtrArray *slices = contracts->recording ? recording_slices(contracts->recording) : NULL;
    for (guint i = 0; slices && i < slices->len; i++) {
        if (observed_follows(slices->pdata[i], calls, as_a_whole))
            return true;
    }
    return false;
}
