#include "contract/contract.h"

/* So many questions that are answered with yes or no tell an object's kind. */
#define MIN_PREDICATES 3

FactSource contract_null(const ApiParameter *parameter)
{
    return api_may_be_null(parameter) && parameter->uses & USE_GUARDED ? SOURCE_CODE : SOURCE_GUESS;
}

FactSource contract_range(const ApiParameter *number)
{
    return (number->uses & (USE_COMPARED | USE_ASSERTED)) == USE_COMPARED ? SOURCE_CODE
                                                                          : SOURCE_GUESS;
}

FactSource contract_choice(const ApiParameter *number)
{
    if (number->type.kind == KIND_ENUM || number->type.kind == KIND_BOOL)
        return SOURCE_DECLARED;
    return number->role == ROLE_FLAGS || number->role == ROLE_CHOICE ? SOURCE_CODE : SOURCE_GUESS;
}

FactSource contract_extent(const ApiFunction *function, const ApiParameter *buffer, bool is_written)
{
    const ApiType *type = &buffer->type;
    if (type->extent || api_is_text_class(type))
        return SOURCE_DECLARED;
    if (buffer->role == ROLE_STRING && !is_written && buffer->partner == API_NO_PARTNER)
        return buffer->uses & (USE_MEASURED | USE_SCANNED) ? SOURCE_CODE
               : type->kind == KIND_CHAR && type->is_const ? SOURCE_DECLARED
                                                           : SOURCE_GUESS;
    bool follows = buffer->partner > 0 && api_parameter(function, buffer->partner - 1) == buffer;
    return follows ? SOURCE_DECLARED : SOURCE_GUESS;
}

FactSource contract_refuses(const ApiFunction *function)
{
    const ApiType *result = &function->result;
    if (function->success != SUCCESS_UNKNOWN)
        return SOURCE_CODE;
    return result->pointers || result->kind == KIND_BOOL || result->kind == KIND_ENUM
               ? SOURCE_DECLARED
               : SOURCE_GUESS;
}

/* The record of the only thing that a function is given, or "". */
static const char *sole_argument(const ApiFunction *function)
{
    if (function->form == FORM_METHOD)
        return api_arity(function) == 0 ? function->receiver : "";
    return api_arity(function) == 1 ? api_parameter(function, 0)->type.base : "";
}

bool contract_has_kinds(const Api *api, const char *record)
{
    const ApiRecord *found = api_record(api, record);
    for (guint i = 0; found && i < found->fields->len; i++) {
        if (((const ApiField *)found->fields->pdata[i])->type.kind == KIND_ENUM)
            return true;
    }
    int predicates = 0;
    for (guint i = 0; found && i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (function->result.pointers || !g_str_equal(sole_argument(function), record))
            continue;
        if (function->result.kind == KIND_ENUM && function->success == SUCCESS_UNKNOWN)
            return true;
        predicates += function->result.kind == KIND_BOOL;
    }
    return predicates >= MIN_PREDICATES;
}

bool contract_states(const Json *constraints, const char *operation, const char *argument,
                     const char *rule)
{
    json_each (row, constraints) {
        if (g_str_equal(json_get_text(row, "operation"), operation) &&
            g_str_equal(json_get_text(row, "argument"), argument) &&
            g_ascii_strcasecmp(json_get_text(row, "rule"), rule) == 0)
            return true;
    }
    return false;
}
