/* A wrong answer makes a harness leak or free twice, so where signs conflict the answer is doubt.
 */
#include "ownership.h"

#include "apimodel/name.h"

/* Whether the function is given something from which it could lend a part. */
static bool has_lender(const Api *api, const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        const ApiRecord *record = api_record(api, parameter->type.base);
        if (parameter->role == ROLE_OBJECT && record &&
            (!record->is_complete || record->holds_pointers || record->is_class ||
             g_str_equal(record->name, function->result.base)))
            return true;
    }
    return function->form == FORM_METHOD;
}

static bool changes_an_object(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_OBJECT && parameter->uses & (USE_WRITTEN | USE_UNSEEN))
            return true;
    }
    return function->form == FORM_METHOD;
}

static ApiOwnership by_words(const ApiFunction *function)
{
    if (comment_says(function->comment, PHRASE_CALLER_BORROWS))
        return OWNERSHIP_NONE;
    return comment_says(function->comment, PHRASE_CALLER_RELEASES) ? OWNERSHIP_CALLER
                                                                   : OWNERSHIP_UNKNOWN;
}

static ApiOwnership without_body(const Api *api, const ApiFunction *function)
{
    ApiOwnership said = by_words(function);
    bool makes = !has_lender(api, function) && name_has(function->name, WORDS_MAKING);
    return said == OWNERSHIP_UNKNOWN && makes ? OWNERSHIP_CALLER : said;
}

static ApiOwnership with_lender(const ApiFunction *function, unsigned origins)
{
    const char *name = name_unqualified(function->name);
    bool is_allocated = origins & (ORIGIN_FRESH | ORIGIN_SHARED);
    if (origins & ORIGIN_FRESH && !(origins & (ORIGIN_SHARED | ORIGIN_ARGUMENT)))
        return OWNERSHIP_CALLER;
    if (!is_allocated && name_has(name, WORDS_HANDING_OVER))
        return name_has(name, WORDS_DETACH) ? OWNERSHIP_CALLER : by_words(function);
    /* No lender can have kept an allocation without being changed. */
    if (is_allocated && !(origins & ~(unsigned)(ORIGIN_FRESH | ORIGIN_SHARED | ORIGIN_NEW)) &&
        !changes_an_object(function))
        return OWNERSHIP_CALLER;
    if (!(function->effects & EFFECT_ALLOCATES) &&
        (function->form == FORM_METHOD || !changes_an_object(function)))
        return OWNERSHIP_NONE;
    ApiOwnership said = by_words(function);
    if (said != OWNERSHIP_UNKNOWN)
        return said;
    if (origins & ORIGIN_FRESH && name_has(name, WORDS_MAKING_ANEW) &&
        !name_has(name, WORDS_LENDING) && function->form != FORM_METHOD)
        return OWNERSHIP_CALLER;
    return !(origins & ORIGIN_FRESH) && name_has(name, WORDS_LENDING) ? OWNERSHIP_NONE
                                                                      : OWNERSHIP_UNKNOWN;
}

static ApiOwnership judge(const Api *api, const ApiFunction *function, const ApiType *type,
                          unsigned origins)
{
    bool is_allocated = origins & (ORIGIN_FRESH | ORIGIN_SHARED);
    if (type->is_const && (type->kind != KIND_RECORD || !is_allocated))
        return origins == ORIGIN_FRESH ? OWNERSHIP_CALLER : OWNERSHIP_NONE;
    if (function->routine < 0)
        return without_body(api, function);
    if (origins && !(origins & ~(unsigned)(ORIGIN_STATIC | ORIGIN_ARGUMENT)))
        return api_is_named(function, WORDS_DETACH) ? OWNERSHIP_UNKNOWN : OWNERSHIP_NONE;
    if (has_lender(api, function))
        return with_lender(function, origins);

    if (!(function->effects & EFFECT_ALLOCATES))
        return origins ? OWNERSHIP_NONE : without_body(api, function);
    if (origins & ORIGIN_ARGUMENT && type->kind != KIND_RECORD)
        return OWNERSHIP_UNKNOWN;
    /* Memory that is sometimes a global's is not for free(); an object's destructor will know. */
    if (origins & ORIGIN_STATIC && type->kind != KIND_RECORD)
        return by_words(function);
    return by_words(function) == OWNERSHIP_NONE && !(origins & ORIGIN_FRESH) ? OWNERSHIP_NONE
                                                                             : OWNERSHIP_CALLER;
}

/* A struct that is returned by value may still point to memory of its own. */
static ApiOwnership judge_value(const Api *api, const ApiFunction *function)
{
    const ApiRecord *record = api_record(api, function->result.base);
    if (!record || record->is_class || !record->holds_pointers || function->result.is_reference)
        return OWNERSHIP_NONE;
    if (function->routine < 0)
        return without_body(api, function);
    if (!(function->effects & EFFECT_ALLOCATES))
        return OWNERSHIP_NONE;
    return has_lender(api, function) ? by_words(function) : OWNERSHIP_CALLER;
}

void ownership_assign(const Api *api, ApiFunction *function)
{
    const ApiType *result = &function->result;
    if (result->pointers && result->kind != KIND_FUNCTION)
        function->ownership = judge(api, function, result, function->origins);
    else if (result->kind == KIND_RECORD)
        function->ownership = judge_value(api, function);

    for (int i = 0; i < api_arity(function); i++) {
        ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_RESULT &&
            parameter->type.pointers + parameter->type.is_reference == 2)
            parameter->ownership = judge(api, function, &parameter->type, parameter->origins);
    }
}
