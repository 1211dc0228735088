/*
 * Uses travel backwards, from where a value ends up to where it came from; aliases and origins
 * travel forwards. A call applies its callee's summary, so what one caller does with a result never
 * shows in another's arguments. Origins are solved last, because whether an allocation is fresh
 * depends on all its uses.
 */
#include "flow.h"

/* Each sweep carries a fact at least one call further, so this bounds only absurd call chains. */
#define MAX_SWEEPS 100

/* One field serves all objects of its type, so only facts that are harmless in excess pass it. */
#define THROUGH_FIELDS                                                                             \
    (USE_READ | USE_WRITTEN | USE_ADVANCED | USE_PATH | USE_DIVISOR | USE_SIZES | USE_DESCRIPTOR | \
     USE_COMMAND | USE_ZERO_SOUGHT)
#define THROUGH_INTERIORS                                                                      \
    (USE_READ | USE_WRITTEN | USE_FREED | USE_KEPT | USE_ADOPTED | USE_UNSEEN | USE_RETURNED | \
     USE_HANDED_OUT | USE_TRUSTED | USE_EMPTIED)
#define THROUGH_CONTENTS (USE_PATH | USE_COMMAND | USE_FORMAT)

typedef struct {
    GHashTable *fields; /* Value by cursor_key */
    GHashTable *hooks;  /* by the same, an array of each Body that the field may point to */
    bool changed;
} Solver;

typedef void Rule(Solver *solver, Body *body);

static void learn(Solver *solver, unsigned *known, unsigned more)
{
    solver->changed |= (more & ~*known) != 0;
    *known |= more;
}

static void learn_uses(Solver *solver, Value *value, unsigned uses)
{
    learn(solver, &value->uses, value->is_tested_first ? uses & ~(unsigned)USE_TRUSTED : uses);
}

unsigned flow_visible_uses(const Value *parameter)
{
    unsigned uses = parameter->uses & ~(unsigned)(USE_RETURNED | USE_HANDED_OUT);
    return parameter->uses & USE_HANDED_OUT ? uses | USE_KEPT : uses;
}

unsigned flow_visible_origins(const Value *value)
{
    return value->origins | (value->aliases ? ORIGIN_ARGUMENT : 0);
}

static void learn_record(Solver *solver, Value *value, const Value *same)
{
    solver->changed |= !value->record && same->record;
    value->record = value->record ? value->record : same->record;
}

static void learn_filled(Solver *solver, Value *value, bool is_filled)
{
    solver->changed |= is_filled && !value->is_filled;
    value->is_filled |= is_filled;
}

/* What the use of a loaded value shows of the pointer through which it was loaded. */
static unsigned uses_of_holder(Flow flow)
{
    unsigned uses = flow.to->uses;
    if (flow.kind == FLOW_MEMBER)
        return (uses & USE_FREED ? USE_EMPTIED : 0) | (uses & USE_KEPT ? USE_PARTS_KEPT : 0);
    if (!(uses & USE_AGAINST_ZERO && flow.from->uses & USE_ADVANCED))
        return 0;
    return USE_ZERO_SOUGHT | (flow.to->ends_loop ? USE_SCANNED : 0);
}

static void spread_along(Solver *solver, Flow flow)
{
    static const unsigned passing[] = {
        [FLOW_COPY] = ~0U,
        [FLOW_INTERIOR] = THROUGH_INTERIORS,
        [FLOW_CONTENT] = THROUGH_CONTENTS,
        [FLOW_HAND_OUT] = 0,
    };
    bool is_load = flow.kind == FLOW_MEMBER || flow.kind == FLOW_BYTE;
    learn_uses(solver, flow.from,
               is_load ? uses_of_holder(flow) : flow.to->uses & passing[flow.kind]);
    if (flow.kind == FLOW_COPY) {
        learn(solver, &flow.from->mask, flow.to->mask);
        learn_filled(solver, flow.from, flow.to->is_filled);
        learn_record(solver, flow.from, flow.to);
    }
    if (flow.kind == FLOW_COPY || flow.kind == FLOW_HAND_OUT)
        learn_record(solver, flow.to, flow.from);
    if (flow.kind == FLOW_COPY || flow.kind == FLOW_INTERIOR)
        learn(solver, &flow.to->aliases, flow.from->aliases);
}

static void spread_through_field(Solver *solver, FieldAccess access)
{
    Value *field = g_hash_table_lookup(solver->fields, access.field);
    if (!field) {
        field = g_new0(Value, 1);
        g_hash_table_insert(solver->fields, (char *)access.field, field);
    }
    if (!access.is_store) {
        learn(solver, &field->uses, access.value->uses);
        learn(solver, &field->mask, access.value->mask);
        return;
    }
    learn(solver, &access.value->uses, field->uses & THROUGH_FIELDS);
    learn(solver, &access.value->mask, field->mask);
    if (field->uses & USE_FREED && access.value->uses & USE_KEPT)
        learn(solver, &access.value->uses, USE_ADOPTED);
}

static void spread_through_call(Solver *solver, Body *body, const Call *call)
{
    const Body *callee = call->target;
    if (callee)
        learn(solver, &body->effects,
              callee->effects & (call->is_certain ? ~0U : ~(unsigned)EFFECT_ENDS));
    if (callee)
        learn_record(solver, call->result, callee->result);
    for (guint i = 0; i < call->arguments->len; i++) {
        Value *argument = call->arguments->pdata[i];
        if (!argument)
            continue;
        if (!callee || i >= callee->parameters->len) {
            learn_uses(solver, argument, USE_TRUSTED | (callee ? USE_READ : USE_UNSEEN));
            continue;
        }
        const Value *parameter = callee->parameters->pdata[i];
        /* A struct that is wiped only on some path, as when a call fails, was no blank before. */
        unsigned uses =
            flow_visible_uses(parameter) & (call->is_certain ? ~0U : ~(unsigned)USE_CLEARED);
        learn_uses(solver, argument, value_uses_here(argument, uses, call->is_in_loop));
        learn_filled(solver, argument, parameter->is_filled);
        learn_record(solver, argument, parameter);
        learn(solver, &argument->mask, parameter->mask);
        if (callee->result->aliases & 1U << i)
            spread_along(solver, (Flow){FLOW_COPY, argument, call->result});
        /* A function that returns a new string may have built it from this one. */
        spread_along(solver, (Flow){FLOW_CONTENT, argument, call->result});
    }
}

/* A user may put any function there, so the library's own show only what the field is for. */
static void spread_through_hook(Solver *solver, Body *body, const Call *call)
{
    const GPtrArray *targets = g_hash_table_lookup(solver->hooks, call->callee);
    for (guint i = 0; targets && i < targets->len; i++) {
        const Body *target = targets->pdata[i];
        learn(solver, &body->effects, target->effects & EFFECT_FREES);
        for (guint j = 0; j < MIN(call->arguments->len, target->parameters->len); j++) {
            const Value *parameter = target->parameters->pdata[j];
            bool fills = (parameter->uses & (USE_READ | USE_WRITTEN)) == USE_WRITTEN;
            if (call->arguments->pdata[j])
                learn_filled(solver, call->arguments->pdata[j], fills || parameter->is_filled);
        }
    }
}

static void spread_uses(Solver *solver, Body *body)
{
    for (guint i = body->flows->len; i-- > 0;)
        spread_along(solver, g_array_index(body->flows, Flow, i));
    for (guint i = 0; i < body->accesses->len; i++)
        spread_through_field(solver, g_array_index(body->accesses, FieldAccess, i));
    for (guint i = 0; i < body->calls->len; i++)
        spread_through_call(solver, body, body->calls->pdata[i]);
    for (guint i = 0; i < body->hook_calls->len; i++)
        spread_through_hook(solver, body, body->hook_calls->pdata[i]);
}

/* An allocation that this body stores somewhere is no longer its caller's alone. */
static unsigned once_used(unsigned origins, const Value *value)
{
    bool is_shared = origins & ORIGIN_FRESH && value->uses & USE_KEPT;
    return is_shared ? (origins & ~(unsigned)ORIGIN_FRESH) | ORIGIN_SHARED : origins;
}

static void hand_out(Solver *solver, Body *body, const Value *through, unsigned origins)
{
    for (guint i = 0; i < body->parameters->len; i++) {
        if (through->aliases & 1U << i)
            learn(solver, &body->handed_out[i], origins);
    }
}

static void take_origins_of_call(Solver *solver, Body *body, const Call *call)
{
    const Body *callee = call->target;
    learn(solver, &call->result->origins, callee->result->origins);
    for (guint i = 0; i < MIN(call->arguments->len, callee->parameters->len); i++) {
        Value *argument = call->arguments->pdata[i];
        if (!argument)
            continue;
        if (callee->result->aliases & 1U << i)
            learn(solver, &call->result->origins, once_used(argument->origins, argument));
        if (argument->aliases)
            hand_out(solver, body, argument, callee->handed_out[i]);
        else
            learn(solver, &argument->origins, callee->handed_out[i] & ~(unsigned)ORIGIN_ARGUMENT);
    }
}

static void spread_origins(Solver *solver, Body *body)
{
    for (guint i = 0; i < body->calls->len; i++) {
        const Call *call = body->calls->pdata[i];
        if (call->target)
            take_origins_of_call(solver, body, call);
    }
    for (guint i = 0; i < body->flows->len; i++) {
        Flow flow = g_array_index(body->flows, Flow, i);
        if (flow.kind == FLOW_HAND_OUT)
            hand_out(solver, body, flow.to, flow_visible_origins(flow.from));
        else if (flow.kind == FLOW_COPY || flow.kind == FLOW_INTERIOR)
            learn(solver, &flow.to->origins, once_used(flow.from->origins, flow.from));
    }
}

/* Sweeps change direction, since callees may be written before their callers or after them. */
static void sweep(Solver *solver, const GPtrArray *bodies, Rule *rule)
{
    solver->changed = true;
    for (int round = 0; solver->changed && round < MAX_SWEEPS; round++) {
        solver->changed = false;
        for (guint i = 0; i < bodies->len; i++)
            rule(solver, bodies->pdata[round % 2 ? bodies->len - 1 - i : i]);
    }
}

static void link_hook(GHashTable *hooks, Hook hook, GHashTable *by_key)
{
    Body *target = g_hash_table_lookup(by_key, hook.function);
    if (!target)
        return;
    if (!g_hash_table_contains(hooks, hook.field))
        g_hash_table_insert(hooks, (char *)hook.field, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(hooks, hook.field), target);
}

void flow_solve(const GPtrArray *bodies, GHashTable *by_key)
{
    g_autoptr(GHashTable) hooks =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < bodies->len; i++) {
        const Body *body = bodies->pdata[i];
        for (guint position = 0; position < body->calls->len; position++) {
            Call *call = body->calls->pdata[position];
            call->target = g_hash_table_lookup(by_key, call->callee);
        }
        for (guint position = 0; position < body->hooks->len; position++)
            link_hook(hooks, g_array_index(body->hooks, Hook, position), by_key);
    }
    g_autoptr(GHashTable) fields = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Solver solver = {fields, hooks};
    sweep(&solver, bodies, spread_uses);
    sweep(&solver, bodies, spread_origins);
}
