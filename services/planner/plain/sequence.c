#include "planner/plain/sequence.h"

#include "planner/operations/hazard.h"

#include <string.h>

#define MAX_MAKERS 5
#define MAX_WRITERS 12

Sequence *sequence_new(const Operation *target)
{
    Sequence sequence = {g_array_new(false, false, sizeof(Link)), target, target};
    return g_memdup2(&sequence, sizeof sequence);
}

void sequence_free(Sequence *sequence)
{
    g_array_unref(sequence->links);
    g_free(sequence);
}

bool sequence_has(const Sequence *sequence, const Operation *operation)
{
    for (guint i = 0; i < sequence->links->len; i++) {
        if (sequence_at(sequence, i)->operation == operation)
            return true;
    }
    return false;
}

Link *sequence_add(Sequence *sequence, Link link)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &link.operation->slots[i];
        bool leaves = slot->give != GIVE_OBJECT && (slot->type || slot->traits & TRAIT_OWNED);
        if (leaves && !link.objects[i])
            link.objects[i] = ++sequence->objects;
    }
    g_array_append_val(sequence->links, link);
    return sequence_at(sequence, sequence->links->len - 1);
}

/* ---- What a plain harness can call ---- */

static bool admits_value(const ApiParameter *parameter, const Value *recorded)
{
    switch (parameter->role) {
    case ROLE_BYTES:
    case ROLE_STRING:
        return !recorded || recorded->bytes || recorded->form == VALUE_NULL;
    case ROLE_CHOICE:
    case ROLE_NUMBER:
        return recorded || !(parameter->uses & USE_ASSERTED);
    case ROLE_ARRAY:
        return parameter->type.kind != KIND_RECORD && !api_is_word_list(&parameter->type);
    case ROLE_RESULT:
        return parameter->ownership != OWNERSHIP_UNKNOWN &&
               !(recorded && recorded->form == VALUE_OBJECT);
    case ROLE_CALLBACK:
        return recorded || !callback_reads(&parameter->type);
    case ROLE_PATH:
    case ROLE_STREAM:
    case ROLE_DESCRIPTOR:
        return recorded && (recorded->form == VALUE_FILE || recorded->form == VALUE_NULL) &&
               !strstr(parameter->type.base, "std::");
    default:
        return parameter->role != ROLE_FORMAT;
    }
}

/* Fields that point somewhere need more than zeroes. */
static bool admits_blank(const Operation *build)
{
    const ApiRecord *record = build->slots[POSITION_RESULT].type->record;
    return !build->slots[POSITION_RESULT].type->is_source &&
           (record->is_class || !record->holds_pointers || !build->sets_fields);
}

bool sequence_admits(const Operation *operation, const Call *recorded)
{
    const ApiFunction *function = operation->function;
    const ObjectType *subject = operation_subject(operation);
    if (!function)
        return operation->deed == DEED_BUILD && (recorded || admits_blank(operation));
    if (function->is_variadic || operation->needs_sandbox || (subject && subject->input.pointer) ||
        function->ownership == OWNERSHIP_UNKNOWN ||
        strpbrk(name_unqualified(function->name), "<>[(="))
        return false;
    for (int i = 0; i < api_arity(function); i++) {
        const Slot *slot = &operation->slots[i];
        const Value *value = recorded ? call_value(recorded, call_label(function, i)) : NULL;
        if (slot->traits & (TRAIT_TAKEN | TRAIT_TAKEN_ON_SUCCESS) ||
            (slot->traits & (TRAIT_CHILD | TRAIT_APART) && !recorded) || slot->sizer ||
            slot->converts ||
            (slot->give == GIVE_BY_ROLE && !admits_value(api_parameter(function, i), value)))
            return false;
    }
    return true;
}

/* ---- Objects ---- */

typedef struct {
    Repertoire *repertoire;
    Sequence *sequence;
    GPtrArray *under_way; /* the operations whose objects are being made */
} Search;

static const Link *add_call(const Search *search, const Operation *operation, int subject);

static int product_of(const Link *link, const ObjectType *type)
{
    for (int i = POSITION_RESULT; link && i >= 0; i--) {
        const Slot *slot = &link->operation->slots[i];
        if (slot->give != GIVE_OBJECT && object_type_is(slot->type, type))
            return link->objects[i];
    }
    return 0;
}

/* The first object of the target is parsed from the input, unless the target does the reading. */
static int make(const Search *search, const Operation *user, int position)
{
    Sequence *sequence = search->sequence;
    const ObjectType *type = user->slots[position].type;
    bool wants_parsed = user == sequence->target && position == user->subject &&
                        !(user->traits & (TRAIT_DOCUMENT | TRAIT_SETTING));
    for (int attempt = 0; attempt < 2 * REPERTOIRE_MAX_MAKERS; attempt++) {
        const Operation *maker = type->makers[attempt % REPERTOIRE_MAX_MAKERS];
        bool reads = maker && maker->traits & TRAIT_DOCUMENT;
        if (!maker || (reads == wants_parsed) != (attempt < REPERTOIRE_MAX_MAKERS))
            continue;
        int object = product_of(add_call(search, maker, 0), type);
        if (object && wants_parsed && reads)
            sequence->reader = maker;
        else if (object && wants_parsed && type->loader && add_call(search, type->loader, object))
            sequence->reader = type->loader;
        if (object)
            return object;
    }
    return 0;
}

/* What another object keeps is made before that, so that it is released after it. */
static bool make_all(const Search *search, Link *link)
{
    const Operation *operation = link->operation;
    for (int place = POSITION_RECEIVER; place >= 0; place--) {
        int i = place ? place - 1 : POSITION_RECEIVER;
        const Slot *slot = &operation->slots[i];
        if (slot->give != GIVE_OBJECT || link->objects[i] || slot->traits & TRAIT_EXTRA)
            continue;
        link->objects[i] = make(search, operation, i);
        if (!link->objects[i] && (i == operation->subject || !(slot->traits & TRAIT_OPTIONAL)))
            return false;
    }
    return !operation_is_fed(operation) || add_call(search, operation_subject(operation)->feeder,
                                                    link->objects[operation->subject]);
}

/* Adds the call after those that it needs, or nothing. `subject` is its first object, or 0. */
static const Link *add_call(const Search *search, const Operation *operation, int subject)
{
    Sequence before = *search->sequence;
    guint length = before.links->len;
    if (length > MAX_MAKERS + MAX_WRITERS || search->under_way->len > MAX_MAKERS ||
        !sequence_admits(operation, NULL) || g_ptr_array_find(search->under_way, operation, NULL))
        return NULL;
    Link link = {operation};
    if (subject)
        link.objects[operation->subject] = subject;
    g_ptr_array_add(search->under_way, (void *)operation);
    bool has_objects = make_all(search, &link);
    g_ptr_array_remove(search->under_way, (void *)operation);
    if (has_objects)
        return sequence_add(search->sequence, link);
    g_array_set_size(before.links, length);
    *search->sequence = before;
    return NULL;
}

/* ---- What follows the target ---- */

/* The operation of a function that needs this object and no other, or NULL. */
static const Operation *user_at(const Search *search, const GArray *users, guint position)
{
    const ApiFunction *function = g_array_index(users, Maker, position).function;
    const Operation *operation = repertoire_find(search->repertoire, function);
    for (int i = 0; operation && i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        if ((slot->give == GIVE_OBJECT && !(slot->traits & TRAIT_EXTRA)) !=
            (i == operation->subject))
            return NULL;
    }
    return operation && operation->subject >= 0 && !operation_is_fed(operation) &&
                   !api_find_role(function, ROLE_INDEX) && sequence_admits(operation, NULL)
               ? operation
               : NULL;
}

/* Turns what a call has left or changed into text. The link is a copy, since the array grows. */
static void add_writers(const Search *search, Link link)
{
    Sequence *sequence = search->sequence;
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &link.operation->slots[i];
        bool is_news = slot->give != GIVE_OBJECT
                           ? slot->traits & TRAIT_OWNED
                           : (slot->traits & (TRAIT_CHANGED | TRAIT_SPENT)) == TRAIT_CHANGED;
        const GArray *writers =
            is_news && slot->type && link.objects[i]
                ? catalog_writers(search->repertoire->catalog, slot->type->record->name)
                : NULL;
        guint first = sequence->links->len;
        for (guint j = 0; writers && j < writers->len && sequence->links->len - first < MAX_WRITERS;
             j++) {
            Link writer = {user_at(search, writers, j)};
            if (!writer.operation)
                continue;
            writer.objects[writer.operation->subject] = link.objects[i];
            sequence_add(sequence, writer);
        }
        for (guint j = first; j < sequence->links->len; j++)
            sequence_at(sequence, j)->rivals = sequence->links->len - first;
    }
}

/* An object that is fed input may do its work, or let go of its product, only when told to. */
static void add_finisher(const Search *search, Link fed)
{
    const ObjectType *type = operation_subject(fed.operation);
    const GArray *users =
        type ? catalog_finishers(search->repertoire->catalog, type->record->name) : NULL;
    for (guint i = 0; users && i < users->len; i++) {
        Link finisher = {user_at(search, users, i)};
        if (!finisher.operation)
            continue;
        finisher.objects[finisher.operation->subject] = fed.objects[fed.operation->subject];
        add_writers(search, *sequence_add(search->sequence, finisher));
        return;
    }
}

static bool is_given_input(const Operation *operation)
{
    for (int i = 0; i < api_arity(operation->function); i++) {
        if (api_is_input(api_parameter(operation->function, i)) &&
            operation->slots[i].give == GIVE_BY_ROLE)
            return true;
    }
    return false;
}

Sequence *sequence_around(Repertoire *repertoire, const ApiFunction *function)
{
    const Operation *target = api_takes_input(function) && !hazard_ends_process(function)
                                  ? repertoire_request(repertoire, function)
                                  : NULL;
    if (!target || !is_given_input(target))
        return NULL;
    g_autoptr(Sequence) sequence = sequence_new(target);
    g_autoptr(GPtrArray) under_way = g_ptr_array_new();
    Search search = {repertoire, sequence, under_way};
    if (!add_call(&search, target, 0))
        return NULL;
    Link call = *sequence_at(sequence, sequence->links->len - 1);
    add_writers(&search, call);
    if (sequence->reader == target)
        add_finisher(&search, call);
    return g_steal_pointer(&sequence);
}
