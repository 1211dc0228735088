/*
 * Guesses what a call does to the objects that it is given. Where the source leaves a doubt, the
 * guess is the one that cannot crash: a trial then sees a leak at worst, and corrects it.
 */
#include "planner/operations/drafting.h"

#include "apimodel/name.h"

bool draft_fills(const Repertoire *repertoire, const ApiFunction *function, int position)
{
    const ApiParameter *parameter = api_parameter(function, position);
    const ApiRecord *record = api_record(repertoire->api, parameter->type.base);
    bool is_address = parameter->type.pointers || parameter->type.is_reference;
    if (!record || !record->is_constructible || record->is_class || !is_address ||
        parameter->type.is_const)
        return false;
    if (catalog_initialises(function, position))
        return true;
    /* An object that the library allocates may be larger than its public struct. */
    if (catalog_destructor(repertoire->catalog, function, record->name))
        return false;
    bool has_init = g_hash_table_contains(repertoire->store->initialised, record);
    if (parameter->uses & USE_CLEARED && (position > 0 || !has_init))
        return true;
    if (parameter->is_filled && position > 0 &&
        (!has_init || api_find_record(function, record->name) < position))
        return true;
    if (name_has(parameter->name, WORDS_FILLED_OBJECT) &&
        (!has_init || api_is_named(function, WORDS_COPYING)))
        return true;
    return !has_init &&
           (parameter->uses & (USE_READ | USE_WRITTEN | USE_UNSEEN | USE_KEPT)) == USE_WRITTEN;
}

static bool may_change(const ApiFunction *function, const ApiParameter *parameter)
{
    const ApiType *type = &parameter->type;
    if (type->is_const || !(type->pointers || type->is_reference))
        return false;
    return function->routine < 0 || parameter->uses & (USE_WRITTEN | USE_FREED | USE_UNSEEN) ||
           (function->effects & EFFECT_FREES && api_is_named(function, WORDS_EMPTYING));
}

static bool hands_out_object(const Operation *operation)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->type && slot->give != GIVE_OBJECT && slot->traits & TRAIT_OWNED)
            return true;
    }
    return false;
}

static unsigned of_receiver(const Repertoire *repertoire, const ApiFunction *method)
{
    bool has_const_twin = g_hash_table_contains(repertoire->store->const_methods, method->name);
    return method->is_const || (has_const_twin && !(method->effects & EFFECT_FREES))
               ? 0
               : TRAIT_CHANGED;
}

static unsigned of_subject(const Operation *operation, const ApiParameter *parameter)
{
    const ApiFunction *function = operation->function;
    bool is_freed = parameter->uses & USE_FREED && !parameter->type.is_const;
    if (is_freed && api_is_named(function, WORDS_ENDING_OBJECT) &&
        !api_is_named(function, WORDS_ONE_MEMBER))
        return TRAIT_TAKEN;
    unsigned traits = may_change(function, parameter) ? TRAIT_CHANGED : 0;
    if (traits && name_ends(function->name, WORDS_FINAL))
        traits |= TRAIT_SPENT;
    /* A copy of its own kind has pointers of its own, wherever they seem to come from. */
    bool lends_parts = parameter->uses & USE_PARTS_KEPT && parameter->type.is_const &&
                       !operation_gives(operation, operation_subject(operation));
    if (!hands_out_object(operation) || !(parameter->uses & USE_KEPT || lends_parts))
        return traits;
    return parameter->uses & USE_ADOPTED && !parameter->type.is_const && parameter->type.pointers &&
                   !api_is_named(function, WORDS_NOT_CONSUMING)
               ? TRAIT_TAKEN_ON_SUCCESS
               : traits | TRAIT_KEPT;
}

static bool is_last_object(const Operation *operation, int position)
{
    for (int i = position + 1; i < api_arity(operation->function); i++) {
        if (operation->slots[i].give == GIVE_OBJECT)
            return false;
    }
    return true;
}

static bool counts_a_reference(const Api *api, const ApiFunction *function)
{
    const ApiRoutine *routine =
        function->routine < 0 ? NULL : api->routines->pdata[function->routine];
    for (guint i = 0; routine && i < routine->calls->len; i++) {
        const ApiRoutine *callee = api->routines->pdata[g_array_index(routine->calls, int, i)];
        if (name_ends(callee->name, WORDS_ADDING_REFERENCE))
            return true;
    }
    return false;
}

/* For any object but the first. */
static unsigned of_other(const Repertoire *repertoire, const Operation *operation, int position)
{
    const ApiFunction *function = operation->function;
    const ApiParameter *parameter = api_parameter(function, position);
    const ObjectType *type = operation->slots[position].type;
    unsigned changed = may_change(function, parameter) ? TRAIT_CHANGED : 0;
    bool is_replacement =
        api_is_named(function, WORDS_REPLACE) && is_last_object(operation, position);
    bool is_place = !is_last_object(operation, position) && name_has(parameter->name, WORDS_PLACE);
    if (((api_is_named(function, WORDS_REMOVING) && !is_replacement) || is_place) &&
        operation->slots[operation->subject].traits & TRAIT_CHANGED)
        return TRAIT_CHILD | changed;
    if (!parameter->type.pointers && !parameter->type.is_reference)
        return 0;

    const char *record = type->record->name;
    bool has_destructor = catalog_destructor(repertoire->catalog, function, record);
    bool has_cleanup = catalog_cleanup(repertoire->catalog, function, record);
    bool is_ownable = !parameter->type.is_const &&
                      (has_destructor || has_cleanup ||
                       (type->record->is_deletable && parameter->uses & (USE_FREED | USE_ADOPTED)));
    bool is_sharing = api_is_named(function, WORDS_SHARING);
    if (is_ownable && parameter->uses & USE_KEPT && counts_a_reference(repertoire->api, function))
        return TRAIT_KEPT;
    if (is_ownable && !is_sharing && parameter->uses & USE_FREED)
        return TRAIT_TAKEN;
    if (is_ownable && !is_sharing && has_destructor && parameter->uses & (USE_KEPT | USE_ADOPTED))
        return TRAIT_TAKEN_ON_SUCCESS;
    /* A struct whose contents move elsewhere shows no use of its own address. */
    if (is_ownable && has_cleanup && comment_says(function->comment, PHRASE_TAKES_OWNERSHIP))
        return TRAIT_TAKEN;
    bool can_be_a_root = has_destructor || type->record->is_constructible;
    if (parameter->uses & USE_KEPT && can_be_a_root)
        return TRAIT_KEPT;
    /* Its parts may go into the first object, which must not come to hold itself. */
    const Slot *subject = &operation->slots[operation->subject];
    bool may_share = has_destructor && subject->type == type && subject->traits & TRAIT_CHANGED;
    return changed | (may_share ? TRAIT_APART : 0);
}

/* What refers to the parts of another object must not be changed, any more than that object. */
static void guard_references(Operation *operation)
{
    if (!api_is_named(operation->function, WORDS_ALIASING))
        return;
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        Slot *slot = &operation->slots[i];
        if (slot->give == GIVE_OBJECT)
            slot->traits =
                (slot->traits & ~(unsigned)(TRAIT_TAKEN | TRAIT_TAKEN_ON_SUCCESS)) | TRAIT_KEPT;
    }
    operation->slots[POSITION_RESULT].traits |= TRAIT_READ_ONLY;
}

/* Where a flag says whether the callee is to release an argument, the harness says no. */
static void keep_ownership(Operation *operation)
{
    bool has_flag = false;
    for (int i = 0; i < api_arity(operation->function); i++) {
        const ApiParameter *parameter = api_parameter(operation->function, i);
        if ((parameter->role == ROLE_CHOICE || parameter->role == ROLE_NUMBER) &&
            name_has(parameter->name, WORDS_OWNING_SWITCH) &&
            operation->slots[i].give == GIVE_BY_ROLE) {
            operation->slots[i].give = GIVE_NULL;
            has_flag = true;
        }
    }
    for (int i = 0; has_flag && i < api_arity(operation->function); i++) {
        Slot *slot = &operation->slots[i];
        slot->traits &= ~(unsigned)(TRAIT_TAKEN | TRAIT_TAKEN_ON_SUCCESS);
        slot->traits |= slot->give == GIVE_OBJECT ? TRAIT_KEPT : 0;
    }
}

void draft_custody(const Repertoire *repertoire, Operation *operation)
{
    const ApiFunction *function = operation->function;
    if (function->form == FORM_METHOD)
        operation->slots[POSITION_RECEIVER].traits |= of_receiver(repertoire, function);
    for (int i = 0; i < api_arity(function); i++) {
        Slot *slot = &operation->slots[i];
        if (slot->give != GIVE_OBJECT)
            continue;
        if (i != operation->subject)
            slot->traits |= of_other(repertoire, operation, i);
        else if (function->form != FORM_CONSTRUCTOR) /* whose object counts as a handle into it */
            slot->traits |= of_subject(operation, api_parameter(function, i));
    }
    guard_references(operation);
    keep_ownership(operation);
}

/* Whether some call fills a struct of this type from another, as a cursor that goes down does. */
static bool is_nested(const Repertoire *repertoire, const ObjectType *type)
{
    const GPtrArray *operations = repertoire->store->operations;
    for (guint i = 0; i < operations->len; i++) {
        const Operation *operation = operations->pdata[i];
        for (int j = 0; operation_subject(operation) == type && j < POSITION_RECEIVER; j++) {
            if (operation->slots[j].points_elsewhere && operation->slots[j].type == type)
                return true;
        }
    }
    return false;
}

void draft_parts(const Repertoire *repertoire, Operation *operation)
{
    const ObjectType *subject = operation_subject(operation);
    for (int i = 0; subject && i < POSITION_RECEIVER; i++) {
        Slot *slot = &operation->slots[i];
        if (slot->give != GIVE_OBJECT || i == operation->subject || i == operation->context)
            continue;
        Release release = slot->type->release;
        bool is_part =
            release.needs_owner && api_find_record(release.function, subject->record->name) == 0;
        bool goes_up = slot->type == subject && !(slot->traits & TRAIT_CHANGED) &&
                       operation->slots[operation->subject].traits & TRAIT_CHANGED &&
                       is_nested(repertoire, subject);
        if (is_part || goes_up)
            slot->traits = TRAIT_CHILD | (slot->traits & (TRAIT_CHANGED | TRAIT_OPTIONAL));
    }
}
