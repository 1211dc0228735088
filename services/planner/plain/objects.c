/* Plans where a call's objects come from: a parser, a constructor, an init call, or nothing. */
#include "planner/plain/planning.h"

#include "apimodel/name.h"
#include "planner/operations/hazard.h"

static const CallTree *plan_maker(Caller *caller, const Maker *maker)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(caller->made, maker, NULL, &known))
        return known;
    /* A maker that needs its own product, however indirectly, finds this and gives up. */
    g_hash_table_insert(caller->made, (void *)maker, NULL);
    CallTree *call = plan_call(caller, maker->function, (Purpose){maker->position, -1}, NULL);
    if (call && maker->position != POSITION_RESULT &&
        call->arguments[maker->position].supply == SUPPLY_ABSENT)
        call = NULL;
    g_hash_table_insert(caller->made, (void *)maker, call);
    return call;
}

static bool needs_record(const Maker *maker, const char *record)
{
    const ApiFunction *function = maker->function;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (i != maker->position && parameter->role == ROLE_OBJECT &&
            g_str_equal(parameter->type.base, record))
            return true;
    }
    return maker->position != POSITION_RECEIVER && g_str_equal(function->receiver, record);
}

/* A parser gives the richest object, but only one that does more than `user` is worth the input. */
static bool is_parser_for(const CallTree *maker, const ApiFunction *user)
{
    return api_takes_input(maker->function) && maker->function->reach > user->reach &&
           !catalog_initialises(maker->function, maker->product);
}

static int compare(int one, int other)
{
    return (one > other) - (one < other);
}

static bool is_better_parser(const CallTree *one, const CallTree *other)
{
    /* Variants of one parser differ by a few branches, and then the plainest is best. */
    gint64 a = one->function->reach;
    gint64 b = other->function->reach;
    if (10 * MIN(a, b) < 9 * MAX(a, b))
        return a > b;
    int order = compare(one->size, other->size);
    return (order ? order : compare(api_arity(one->function), api_arity(other->function))) < 0;
}

/* Where several init calls share a struct, each serves the functions that are named like it. */
static int kinship(const CallTree *maker, const ApiFunction *user)
{
    return catalog_initialises(maker->function, maker->product)
               ? name_affinity(maker->function->name, user->name)
               : 0;
}

static bool is_plainer(const CallTree *one, const CallTree *other, const ApiFunction *user)
{
    int order = compare(kinship(other, user), kinship(one, user));
    if (!order)
        order = compare(api_takes_input(one->function), api_takes_input(other->function));
    if (!order)
        order = compare(one->size, other->size);
    if (!order)
        order = compare(api_arity(one->function), api_arity(other->function));
    return order < 0;
}

static bool supply_made(Caller *caller, CallTree *call, int position, const ApiRecord *record)
{
    const GArray *makers = catalog_makers(caller->catalog, record->name);
    const CallTree *parser = NULL;
    const CallTree *plain = NULL;
    for (guint i = 0; makers && i < makers->len; i++) {
        const Maker *maker = &g_array_index(makers, Maker, i);
        if (maker->function == call->function || needs_record(maker, record->name))
            continue;
        const CallTree *made = plan_maker(caller, maker);
        if (!made)
            continue;
        if (is_parser_for(made, call->function) && (!parser || is_better_parser(made, parser)))
            parser = made;
        if (!plain || is_plainer(made, plain, call->function))
            plain = made;
    }

    /* Overloads of a parser fill the object themselves, and have no use for a parsed one. */
    bool wants_parsed = call->subject < 0 && call->product < 0 &&
                        !(record->is_class && api_is_named(call->function, WORDS_PARSING));
    bool is_parsed = wants_parsed && parser;
    const CallTree *chosen = is_parsed ? parser : plain;
    if (!chosen || (!is_parsed && record->is_class && record->is_constructible))
        return false;
    call->arguments[position] = (Argument){SUPPLY_MADE, chosen};
    call->size += chosen->size;
    if (call->subject < 0) {
        call->subject = position;
        call->is_operation = is_parsed;
    }
    return true;
}

static bool has_pointer_field(const ApiRecord *record)
{
    for (guint i = 0; i < record->fields->len; i++) {
        const ApiType *type = &((const ApiField *)record->fields->pdata[i])->type;
        if (type->pointers > (type->extent > 0))
            return true;
    }
    return record->holds_pointers;
}

/* `is_filled` says that the function sets the struct up, whatever it held before. */
static bool supply_blank(const Caller *caller, CallTree *call, int position, bool is_filled,
                         GError **error)
{
    const ApiFunction *function = call->function;
    const ApiRecord *record = api_record(caller->api, call_record(call, position));
    Argument *argument = &call->arguments[position];
    argument->supply = SUPPLY_BLANK;
    if (record->is_class || position == POSITION_RECEIVER)
        return true;

    const ApiParameter *parameter = api_parameter(function, position);
    bool is_unseen = function->routine < 0 || parameter->uses & USE_UNSEEN;
    bool is_written = !parameter->type.is_const && (parameter->uses & USE_WRITTEN || is_unseen);
    if (!is_filled && !is_written && has_pointer_field(record))
        return hazard_refuse(error, call->function, position, "may follow pointers in",
                             ", which no public function sets");
    if (!is_written || !record->holds_pointers)
        return true;

    argument->releaser = catalog_cleanup(caller->catalog, function, record->name);
    if (argument->releaser)
        argument->release = RELEASE_BY_FUNCTION;
    else if (function->effects & EFFECT_ALLOCATES || function->routine < 0)
        return hazard_refuse(error, call->function, position, "may leave memory in",
                             ", which no public function releases");
    return true;
}

static bool fills(const CallTree *call, int position)
{
    if (position == call->product || position == POSITION_RECEIVER)
        return position == call->product;
    unsigned uses = api_parameter(call->function, position)->uses;
    return catalog_initialises(call->function, position) ||
           (uses & (USE_READ | USE_WRITTEN | USE_UNSEEN | USE_KEPT)) == USE_WRITTEN;
}

/* An object that the library allocates may be larger than its public struct, or be freed. */
static bool is_declarable(const Caller *caller, const CallTree *call, const ApiRecord *record)
{
    return record->is_constructible &&
           (record->is_class || !catalog_destructor(caller->catalog, call->function, record->name));
}

static bool has_initialiser(const Caller *caller, const ApiRecord *record)
{
    const GArray *makers = catalog_makers(caller->catalog, record->name);
    for (guint i = 0; makers && i < makers->len; i++) {
        Maker maker = g_array_index(makers, Maker, i);
        if (catalog_initialises(maker.function, maker.position))
            return true;
    }
    return false;
}

bool supply_object(Caller *caller, CallTree *call, int position, GError **error)
{
    const ApiRecord *record = api_record(caller->api, call_record(call, position));
    if (!record)
        return hazard_refuse(error, call->function, position,
                             "needs a type that is not indexed for", "");
    bool is_filled = fills(call, position);
    bool can_declare = is_declarable(caller, call, record) ||
                       (record->is_constructible && catalog_initialises(call->function, position));
    if (is_filled && can_declare)
        return supply_blank(caller, call, position, true, error);
    if (position != call->product && supply_made(caller, call, position, record))
        return true;
    /* Zeroes are no substitute for an init call that a harness cannot make. */
    if (can_declare && (record->is_class || !has_initialiser(caller, record)))
        return supply_blank(caller, call, position, false, error);
    return hazard_refuse(error, call->function, position, "needs an object for",
                         " that no harness can make and release");
}

bool check_custody(const CallTree *call, GError **error)
{
    const ApiFunction *function = call->function;
    int holders = function->form != FORM_FUNCTION;
    for (int i = 0; i < api_arity(function); i++) {
        Supply supply = call->arguments[i].supply;
        holders += supply == SUPPLY_MADE || supply == SUPPLY_SUBJECT;
    }
    bool returns_holder =
        function->result.kind == KIND_RECORD && function->ownership == OWNERSHIP_CALLER;

    /* A container comes before what is put into it, so the last object is the one to name. */
    for (int i = api_arity(function) - 1; i >= 0; i--) {
        const ApiParameter *parameter = api_parameter(function, i);
        Supply supply = call->arguments[i].supply;
        if (parameter->role != ROLE_OBJECT || !parameter->type.pointers || supply == SUPPLY_NULL ||
            supply == SUPPLY_ABSENT)
            continue;
        if (parameter->uses & USE_FREED && !parameter->type.is_const)
            return hazard_refuse(error, call->function, i, "may release", "");
        bool has_rival = holders > (supply != SUPPLY_BLANK);
        unsigned taken = supply == SUPPLY_BLANK ? USE_ADOPTED : USE_KEPT;
        if (function->routine < 0 && supply != SUPPLY_BLANK && has_rival &&
            !parameter->type.is_const)
            return hazard_refuse(error, call->function, i, "does not show whether it takes over",
                                 "");
        if ((has_rival && parameter->uses & taken) ||
            (returns_holder && parameter->uses & USE_ADOPTED && !parameter->type.is_const))
            return hazard_refuse(error, call->function, i, "may take over", "");
    }
    return true;
}
