/* The facts that a function's types and code show. */
#include "contract/sources.h"

#include <string.h>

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

static FactSource choice_source(const ApiParameter *number)
{
    if (number->type.kind == KIND_ENUM || number->type.kind == KIND_BOOL)
        return SOURCE_DECLARED;
    return number->role == ROLE_FLAGS || number->role == ROLE_CHOICE ? SOURCE_CODE : SOURCE_GUESS;
}

static FactSource terminator_source(const ApiParameter *buffer)
{
    if (buffer->role != ROLE_STRING || buffer->partner != API_NO_PARTNER)
        return SOURCE_GUESS;
    return buffer->uses & (USE_MEASURED | USE_SCANNED)               ? SOURCE_CODE
           : buffer->type.kind == KIND_CHAR && buffer->type.is_const ? SOURCE_DECLARED
                                                                     : SOURCE_GUESS;
}

static FactSource refusal_source(const ApiFunction *function)
{
    const ApiType *result = &function->result;
    if (function->success != SUCCESS_UNKNOWN)
        return SOURCE_CODE;
    return result->pointers || result->kind == KIND_BOOL || result->kind == KIND_ENUM
               ? SOURCE_DECLARED
               : SOURCE_GUESS;
}

/* A string that is rewritten in place, with no way to refuse it, may have to come from a parser. */
static bool may_trust(const ApiFunction *function, const ApiParameter *text)
{
    return text->role == ROLE_STRING && text->partner == API_NO_PARTNER && text->type.pointers &&
           !text->type.is_const && text->uses & USE_WRITTEN &&
           !source_supports(refusal_source(function));
}

/* A pointer after input is more often a counter, and what is measured is a string of its own. */
static bool is_followed_by_length(const ApiFunction *function, int position)
{
    const ApiParameter *buffer = api_parameter(function, position);
    if (buffer->partner != position + 1)
        return false;
    const ApiParameter *length = api_parameter(function, buffer->partner);
    return length->role == ROLE_END ? !(length->uses & USE_MEASURED)
                                    : !api_is_input(buffer) || !length->type.pointers;
}

static bool foretells(const Api *api, const ApiFunction *function)
{
    const ApiRoutine *routine =
        function->routine < 0 ? NULL : api->routines->pdata[function->routine];
    for (guint i = 0; routine && i < api->functions->len; i++) {
        const ApiFunction *other = api->functions->pdata[i];
        const ApiParameter *size = api_find_role(other, ROLE_RESULT);
        if (size && size->type.kind == KIND_INTEGER && api_takes_input(other) &&
            !(other->effects & EFFECT_ALLOCATES) && api_calls(routine, other->routine))
            return true;
    }
    return false;
}

/* A number beside bytes may count records of some size, or have nothing to do with a name. */
static bool measures(const ApiParameter *length, const ApiParameter *buffer)
{
    bool counts_things = api_is_memory(&buffer->type) && strchr(length->name, '_') &&
                         name_has(length->name, WORDS_COUNT) &&
                         !name_has(length->name, WORDS_BYTE_LENGTH);
    bool is_apart = name_has(buffer->name, WORDS_KEY) && strchr(buffer->name, '_') &&
                    !length->uses && !name_shared_words(buffer->name, length->name);
    bool is_idle = !length->uses && *length->name && !name_has(length->name, WORDS_LENGTH) &&
                   length->role != ROLE_END;
    /* The largest index is one less than the count. */
    bool may_be_last = !api_is_memory(&buffer->type) && name_has(length->name, WORDS_CAPACITY) &&
                       name_has(length->name, WORDS_VALUE) &&
                       !name_ends(length->name, WORDS_LENGTH);
    bool is_of_other_room = buffer->role == ROLE_OUTPUT && strchr(length->name, '_') &&
                            *buffer->name && !name_shared_words(buffer->name, length->name) &&
                            !name_has(length->name, WORDS_OUTPUT_SIZE) &&
                            !name_has(length->name, WORDS_BUFFER) &&
                            !name_has(length->name, WORDS_COUNT);
    return !is_of_other_room && !counts_things && !is_apart && !is_idle && !may_be_last;
}

void declared_add(GArray *facts, const Api *api, const ApiFunction *function)
{
    facts_add(facts, refusal_source(function), (Fact){FACT_REFUSES});
    if (foretells(api, function))
        facts_add(facts, SOURCE_CODE, (Fact){FACT_FORETELLS});
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *it = api_parameter(function, i);
        const char *label = call_label(function, i);
        facts_add(facts, contract_range(it), (Fact){FACT_CHECKED, label});
        facts_add(facts, choice_source(it), (Fact){FACT_CHOICE, label});
        facts_add(facts, terminator_source(it), (Fact){FACT_TERMINATED, label});
        if (it->type.extent || api_is_text_class(&it->type) ||
            (is_followed_by_length(function, i) &&
             measures(api_parameter(function, it->partner), it)))
            facts_add(facts, SOURCE_DECLARED, (Fact){FACT_SIZED, label});
        if (!may_trust(function, it))
            facts_add(facts, SOURCE_DECLARED, (Fact){FACT_ANY_TEXT, label});
    }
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
