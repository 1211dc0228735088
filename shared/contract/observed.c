/* The facts that recordings show. A test may misuse on purpose, so only success counts. */
#include "contract/sources.h"

/* Programs that use fewer do not show what is left for the library alone. */
#define MIN_FUNCTIONS_USED 20

static void add(GArray *facts, Fact fact)
{
    facts_add(facts, SOURCE_OBSERVED, fact);
}

/* Each time that the callback ran, the call either went on or was left from there. */
static void add_callback(GArray *facts, const Sighting *seen, const char *label)
{
    g_autofree char *name = g_strconcat(seen->call->operation, ".", label, NULL);
    for (guint i = seen->position; i < seen->slice->calls->len; i++) {
        const Call *call = calls_at(seen->slice, i);
        if (g_ptr_array_find_with_equal_func(call->callbacks, name, g_str_equal, NULL))
            add(facts,
                (Fact){FACT_RETURNS, label, .is_denied = call->has_thrown || !call->has_returned});
    }
}

static void add_value(GArray *facts, const Sighting *seen, const Value *value)
{
    const Product *product = NULL;
    if (value->form == VALUE_NULL) {
        add(facts, (Fact){FACT_NULLABLE, value->label});
    } else if (value->form == VALUE_NUMBER) {
        add(facts, (Fact){FACT_NUMBER, value->label, NULL, value->number, value->number});
    } else if (value->form == VALUE_OBJECT && calls_maker(seen->slice, value->number, &product)) {
        add(facts, contract_order(seen->slice, seen->call, value->number, value->label));
        add(facts, contract_origin(seen->slice, seen->call, value));
        add(facts, (Fact){FACT_CUSTODY, value->label,
                          .is_denied = !product->is_owned || value->marks & MARK_FREED});
    }
}

/* One length alone may be a field of a fixed size, as the four letters of a tag are. */
static void add_terminator(GArray *facts, const GArray *sightings, const char *label)
{
    size_t shortest = G_MAXSIZE, longest = 0;
    for (guint i = 0; i < sightings->len; i++) {
        const Value *value = call_value(g_array_index(sightings, Sighting, i).call, label);
        if (!value || value->form != VALUE_BYTES || !value->bytes)
            continue;
        if (!(value->marks & MARK_TERMINATED))
            return;
        shortest = MIN(shortest, g_bytes_get_size(value->bytes));
        longest = MAX(longest, g_bytes_get_size(value->bytes));
    }
    if (shortest < longest)
        add(facts, (Fact){FACT_TERMINATED, label});
}

/* Its class or namespace, with the colons; "" if it has none. */
static char *scope_of(const ApiFunction *function)
{
    return g_strndup(function->name, (size_t)(name_unqualified(function->name) - function->name));
}

/* A header may have to declare what only the library is to call, with what it has checked. */
static bool is_helper(const Api *api, const Recording *recording, const ApiFunction *function)
{
    g_autofree char *scope = scope_of(function);
    int used = 0;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *other = api->functions->pdata[i];
        g_autofree char *other_scope = scope_of(other);
        bool is_used = recording_of(recording, other)->len > 0;
        if (is_used && (other == function || (*scope && g_str_equal(scope, other_scope))))
            return false;
        used += is_used;
    }
    bool is_called = false;
    for (guint i = 0; function->routine >= 0 && i < api->routines->len; i++)
        is_called |=
            (int)i != function->routine && api_calls(api->routines->pdata[i], function->routine);
    return is_called && used >= MIN_FUNCTIONS_USED && !function->examples &&
           (*scope || !*function->comment);
}

void observed_add(GArray *facts, const Api *api, const Recording *recording,
                  const ApiFunction *function)
{
    if (is_helper(api, recording, function))
        add(facts, (Fact){FACT_HELPER});
    const GArray *sightings = recording_of(recording, function);
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_STRING && parameter->partner == API_NO_PARTNER)
            add_terminator(facts, sightings, call_label(function, i));
    }
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *seen = &g_array_index(sightings, Sighting, i);
        const Call *call = seen->call;
        bool has_succeeded = call->has_returned && !call->has_failed;
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            if (value->form == VALUE_CALLBACK)
                add_callback(facts, seen, value->label);
            else if (has_succeeded)
                add_value(facts, seen, value);
        }
        /* Programs leak, so one that does not release shows nothing. */
        for (guint j = 0; has_succeeded && j < call->products->len; j++) {
            if (call_product_at(call, j)->is_owned)
                add(facts, (Fact){FACT_OWNED, call_product_at(call, j)->label});
        }
    }
}

/* `twins` has, for each call that has been matched, the recorded one. */
static bool is_same_object(const Calls *slice, gint64 recorded, const Calls *calls, gint64 own,
                           GHashTable *twins)
{
    const Call *twin = g_hash_table_lookup(twins, calls_maker(calls, own, NULL));
    const Call *maker = calls_maker(slice, recorded, NULL);
    /* The rounds of a loop make their objects alike. */
    return twin && maker && (twin == maker || (twin->function == maker->function && twin->repeats));
}

static bool is_same_call(const Calls *slice, const Call *recorded, const Calls *calls,
                         const Call *call, GHashTable *twins)
{
    if (call->function != recorded->function ||
        (!call->function && !g_str_equal(call->detail, recorded->detail)))
        return false;
    if (call->act == ACT_RELEASE)
        return is_same_object(slice, call_subject(recorded), calls, call->object, twins);
    for (guint i = 0; i < call->values->len; i++) {
        const Value *own = call_value_at(call, i);
        const Value *seen = call_value(recorded, own->label);
        if (own->form == VALUE_UNTOLD)
            continue;
        if (!seen || seen->form != own->form ||
            (own->form == VALUE_NUMBER && own->number != seen->number) ||
            (own->form == VALUE_OBJECT &&
             !is_same_object(slice, seen->number, calls, own->number, twins)))
            return false;
    }
    /* A plan does not say how its calls went. */
    if (!call->has_returned || calls->is_plan)
        return !recorded->has_failed;
    return call->has_failed == recorded->has_failed &&
           (!call->has_result || call->result == recorded->result);
}

bool observed_follows(const Calls *slice, const Calls *calls, bool as_a_whole)
{
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    guint next = 0;
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        if (call_is_block(call))
            continue;
        if (next == slice->calls->len ||
            !is_same_call(slice, calls_at(slice, next), calls, call, twins)) {
            guint span = next ? calls_at(slice, next - 1)->span : 0;
            if (!span || span > next ||
                !is_same_call(slice, calls_at(slice, next - span), calls, call, twins))
                return false;
            next -= span;
        }
        g_hash_table_insert(twins, (void *)call, calls_at(slice, next++));
    }
    return next > 0 && (!as_a_whole || next == slice->calls->len);
}
