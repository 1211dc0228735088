/* Chooses the library's own functions that a call may get for its callbacks, and their object. */
#include "planner/operations/drafting.h"

#include "planner/operations/hazard.h"

/* The callback's function that takes this record as its context, or with NULL its `nth`. */
static const ApiFunction *delegate_of(const Api *api, const ApiParameter *callback,
                                      const char *record, guint nth)
{
    for (guint i = nth; i < callback->functions->len; i++) {
        const ApiFunction *function = api_function(api, callback->functions->pdata[i]);
        const ApiType *context = function ? api_delegate_context(&callback->type, function) : NULL;
        if (context && !hazard_ends_process(function) &&
            (!record || g_str_equal(context->base, record)))
            return function;
    }
    return NULL;
}

static bool has_stub(const Operation *operation, int position)
{
    const ApiParameter *parameter = api_parameter(operation->function, position);
    return operation->slots[position].give == GIVE_BY_ROLE && parameter->role == ROLE_CALLBACK &&
           !parameter->type.is_reference;
}

static int reach_with(const Api *api, const Operation *operation, const char *record)
{
    int reach = 0;
    for (int i = 0; i < api_arity(operation->function); i++) {
        const ApiFunction *delegate =
            has_stub(operation, i)
                ? delegate_of(api, api_parameter(operation->function, i), record, 0)
                : NULL;
        reach += delegate ? 1 + delegate->reach : 0;
    }
    return reach;
}

/* All callbacks share one context, so it is the record whose functions reach most. May be NULL. */
static const char *best_record(const Api *api, const Operation *operation)
{
    const char *best = NULL;
    int best_reach = 0;
    for (int i = 0; i < api_arity(operation->function); i++) {
        const ApiParameter *callback = api_parameter(operation->function, i);
        const ApiFunction *delegate = NULL;
        for (guint nth = 0; (delegate = delegate_of(api, callback, NULL, nth)); nth++) {
            const char *record = api_delegate_context(&callback->type, delegate)->base;
            int reach = reach_with(api, operation, record);
            best = reach > best_reach ? record : best;
            best_reach = MAX(best_reach, reach);
        }
    }
    return best;
}

/* The position of its only context, or -1. */
static int context_of(const Operation *operation)
{
    int found = -1;
    for (int i = 0; i < api_arity(operation->function); i++) {
        if (api_parameter(operation->function, i)->role != ROLE_CONTEXT)
            continue;
        if (found >= 0 || operation->slots[i].give != GIVE_BY_ROLE)
            return -1;
        found = i;
    }
    return found;
}

void draft_delegates(Repertoire *repertoire, Operation *operation)
{
    const ApiFunction *function = operation->function;
    int context = context_of(operation);
    const char *record = context < 0 ? NULL : best_record(repertoire->api, operation);
    ObjectType *type = record ? draft_type(repertoire, record) : NULL;
    if (!type || api_parameter(function, context)->uses & USE_ASSERTED)
        return;
    for (int i = 0; i < api_arity(function); i++) {
        if (has_stub(operation, i))
            operation->slots[i].delegate =
                delegate_of(repertoire->api, api_parameter(function, i), record, 0);
    }
    unsigned custody = api_parameter(function, context)->uses & USE_KEPT ? TRAIT_KEPT : TRAIT_APART;
    operation->slots[context] = (Slot){GIVE_OBJECT, TRAIT_CHANGED | TRAIT_EXTRA | custody, type};
    operation->context = context;
}
