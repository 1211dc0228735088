#include "jumps.h"

#include "terms.h"

static ApiRecord *record_given(const Api *api, const ApiFunction *function)
{
    const ApiType *first = api_arity(function) ? &api_parameter(function, 0)->type : NULL;
    return first && first->pointers == 1 && api_is_jump_buffer(&function->result)
               ? (ApiRecord *)api_record(api, first->base)
               : NULL;
}

/* Whether it takes one argument and calls the function, as in (*get_buffer(object, longjmp)). */
static bool wraps(const Macro *macro, const ApiFunction *function)
{
    Span all = tokens_span(macro->tokens);
    Span parameter;
    const Token *close = NULL;
    if (!macro->is_function_like || tokens_arguments(all.first + 1, &parameter, 1, &close) != 1)
        return false;
    const Token *at = close + 1;
    while (token_is(at, "("))
        at++;
    /* A jmp_buf is an array, so a pointer to one has two levels. */
    bool is_followed = token_is(at, "*");
    return is_followed == (function->result.pointers == 2) &&
           token_is(at + is_followed, function->name);
}

void jumps_assign(Api *api, const GPtrArray *macros)
{
    for (guint i = 0; i < api->records->len; i++) {
        ApiRecord *record = api->records->pdata[i];
        for (guint j = 0; j < record->fields->len; j++) {
            const ApiField *field = record->fields->pdata[j];
            if (api_is_jump_buffer(&field->type) && field->type.extent == 1 &&
                field->type.pointers == 1)
                record->jump = terms_text("$0->%s", field->name);
        }
    }
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        ApiRecord *record = record_given(api, function);
        if (record && api_arity(function) == 1)
            record->jump =
                terms_text("%s%s($0)", function->result.pointers == 2 ? "*" : "", function->name);
        for (guint j = 0; record && j < macros->len; j++) {
            if (wraps(macros->pdata[j], function))
                record->jump = terms_text("%s($0)", ((const Macro *)macros->pdata[j])->name);
        }
    }
}
