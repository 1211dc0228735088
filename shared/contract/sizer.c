#include "contract/sizer.h"

#include <string.h>

const ApiParameter *sizer_input(const ApiFunction *function)
{
    const ApiParameter *bytes = api_find_role(function, ROLE_BYTES);
    if (!bytes || bytes->partner == API_NO_PARTNER)
        return NULL;
    const ApiParameter *length = api_parameter(function, bytes->partner);
    bool is_plain =
        length->role == ROLE_LENGTH && !length->type.pointers && !length->type.is_reference;
    return is_plain ? bytes : NULL;
}

const ApiParameter *sizer_output(const ApiFunction *sizer)
{
    const ApiParameter *last = api_arity(sizer) == 3 ? api_parameter(sizer, 2) : NULL;
    bool is_number = last && last->role == ROLE_RESULT && last->type.kind == KIND_INTEGER &&
                     last->type.pointers == 1 && !last->type.is_reference;
    return is_number ? last : NULL;
}

static bool is_integer(const ApiType *type)
{
    return type->kind == KIND_INTEGER && !type->pointers;
}

static bool has_sizers_signature(const ApiFunction *function)
{
    if (function->form != FORM_FUNCTION || function->is_variadic)
        return false;
    if (api_arity(function) == 1)
        return is_integer(&function->result) && is_integer(&api_parameter(function, 0)->type);
    const ApiParameter *bytes = sizer_input(function);
    return bytes && bytes == api_parameter(function, 0) && bytes->partner == 1 &&
           (api_arity(function) == 2 ? is_integer(&function->result) : !!sizer_output(function));
}

static bool have_one_caller(const Api *api, const ApiFunction *one, const ApiFunction *other)
{
    for (guint i = 0; i < api->routines->len; i++) {
        if (api_calls(api->routines->pdata[i], one->routine) &&
            api_calls(api->routines->pdata[i], other->routine))
            return true;
    }
    return false;
}

/* How firmly a candidate is tied to the function; 0 is not at all. */
static int tie_of(const Api *api, const ApiFunction *function, const ApiFunction *candidate)
{
    bool is_cited = strstr(function->comment, name_unqualified(candidate->name));
    if (!api_is_named(candidate, WORDS_LENGTH))
        return is_cited && have_one_caller(api, function, candidate);
    return 4 * is_cited + 2 * have_one_caller(api, function, candidate) +
           g_str_has_prefix(candidate->name, function->name);
}

const ApiFunction *sizer_find(const Api *api, const ApiFunction *function)
{
    const ApiFunction *best = NULL;
    int best_tie = 0;
    for (guint i = 0; sizer_input(function) && i < api->functions->len; i++) {
        const ApiFunction *candidate = api->functions->pdata[i];
        int tie = has_sizers_signature(candidate) ? tie_of(api, function, candidate) : 0;
        if (tie > best_tie) {
            best = candidate;
            best_tie = tie;
        }
    }
    return best;
}
