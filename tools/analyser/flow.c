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
#define THROUGH_FIELDS \
    (USE_READ | USE_WRITTEN | USE_ADVANCED | USE_PATH | USE_DIVISOR | USE_SIZES | USE_DESCRIPTOR)
#define THROUGH_INTERIORS                                                                      \
    (USE_READ | USE_WRITTEN | USE_FREED | USE_KEPT | USE_ADOPTED | USE_UNSEEN | USE_RETURNED | \
     USE_HANDED_OUT | USE_TRUSTED)
#define THROUGH_CONTENTS (USE_PATH | USE_FORMAT)

typedef struct {
    GHashTable *fields; /* Value by cursor_key */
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

static void spread_along(Solver *solver, Flow flow)
{
    static const unsigned passing[] = {
        [FLOW_COPY] = ~0U,
        [FLOW_INTERIOR] = THROUGH_INTERIORS,
        [FLOW_CONTENT] = THROUGH_CONTENTS,
        [FLOW_HAND_OUT] = 0,
    };
    learn_uses(solver, flow.from, flow.to->uses & passing[flow.kind]);
    if (flow.kind == FLOW_COPY)
        learn(solver, &flow.from->mask, flow.to->mask);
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
        learn_uses(solver, argument,
                   flow_visible_uses(parameter) &
                       (call->is_certain ? ~0U : ~(unsigned)USE_CLEARED));
        learn(solver, &argument->mask, parameter->mask);
        if (callee->result->aliases & 1U << i)
            spread_along(solver, (Flow){FLOW_COPY, argument, call->result});
        /* A function that returns a new string may have built it from this one. */
        spread_along(solver, (Flow){FLOW_CONTENT, argument, call->result});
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
        else if (flow.kind != FLOW_CONTENT)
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

void flow_solve(const GPtrArray *bodies, GHashTable *by_key)
{
    for (guint i = 0; i < bodies->len; i++) {
        const Body *body = bodies->pdata[i];
        for (guint position = 0; position < body->calls->len; position++) {
            Call *call = body->calls->pdata[position];
            call->target = g_hash_table_lookup(by_key, call->callee);
        }
    }
    g_autoptr(GHashTable) fields = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Solver solver = {fields};
    sweep(&solver, bodies, spread_uses);
    sweep(&solver, bodies, spread_origins);
}
