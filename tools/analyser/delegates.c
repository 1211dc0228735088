#include "delegates.h"

static bool is_same(const ApiType *one, const ApiType *other)
{
    return one->kind == other->kind && one->pointers == other->pointers &&
           one->is_const == other->is_const && one->is_reference == other->is_reference &&
           g_str_equal(one->base, other->base);
}

/* Signatures of mere numbers and strings agree by chance, so one of the library's types must be in
 * it. */
static bool fits(const ApiType *callback, const ApiFunction *function)
{
    const GPtrArray *parts = callback->parts;
    if (function->form != FORM_FUNCTION || function->is_variadic || function->is_deprecated ||
        api_arity(function) + 1 != (int)parts->len ||
        !is_same(&function->result, &((const ApiParameter *)parts->pdata[0])->type))
        return false;
    int contexts = 0;
    int objects = 0;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *part = parts->pdata[i + 1];
        const ApiParameter *parameter = api_parameter(function, i);
        bool is_context = part->role == ROLE_CONTEXT && parameter->role == ROLE_OBJECT &&
                          parameter->type.pointers == 1;
        if (!is_context && !is_same(&part->type, &parameter->type))
            return false;
        /* What a callback is shown stays its caller's. */
        if (!is_context && parameter->role == ROLE_OBJECT && !parameter->type.is_const)
            return false;
        contexts += is_context;
        objects += part->role == ROLE_OBJECT;
    }
    return contexts == 1 && objects && !api_is_named(function, WORDS_RELEASING);
}

/* One that has a rival on the same type of object needs a name that is more like the callback's. */
static bool is_best(const ApiParameter *callback, const ApiFunction *function,
                    const GPtrArray *candidates)
{
    const char *record = api_delegate_context(&callback->type, function)->base;
    for (guint i = 0; i < candidates->len; i++) {
        const ApiFunction *other = candidates->pdata[i];
        if (other != function &&
            g_str_equal(api_delegate_context(&callback->type, other)->base, record) &&
            name_shared_words(callback->name, other->name) >=
                name_shared_words(callback->name, function->name))
            return false;
    }
    return true;
}

void delegates_assign(const Api *api, ApiFunction *function)
{
    for (int i = 0; api_find_role(function, ROLE_CONTEXT) && i < api_arity(function); i++) {
        ApiParameter *callback = api_parameter(function, i);
        g_autoptr(GPtrArray) candidates = g_ptr_array_new();
        for (guint j = 0; callback->role == ROLE_CALLBACK && j < api->functions->len; j++) {
            if (fits(&callback->type, api->functions->pdata[j]))
                g_ptr_array_add(candidates, api->functions->pdata[j]);
        }
        for (guint j = 0; j < candidates->len; j++) {
            const ApiFunction *candidate = candidates->pdata[j];
            if (is_best(callback, candidate, candidates))
                g_ptr_array_add(callback->functions, (char *)candidate->name);
        }
    }
}
