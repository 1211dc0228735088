#include "planner/operations/hazard.h"

#define MAX_EXTENT (1 << 20)
#define MAX_SETTER_REACH 10
/* No more than this is left of a function that only checks its arguments and deletes something. */
#define MAX_WRAPPER_REACH 20

/* As in f(char **out, size_t *size, const char *in), where the size is that of the result. */
static bool has_size_of_result(const ApiFunction *function, int position)
{
    return position >= 2 && api_parameter(function, position)->partner == position - 1 &&
           api_parameter(function, position - 1)->type.pointers &&
           api_parameter(function, position - 2)->role == ROLE_RESULT;
}

bool hazard_lacks_size(const ApiFunction *function, int position)
{
    const ApiParameter *buffer = api_parameter(function, position);
    const ApiType *type = &buffer->type;
    bool is_sized = buffer->partner != API_NO_PARTNER || api_is_text_class(type) ||
                    (type->extent > 0 && type->extent <= MAX_EXTENT);
    return buffer->role != ROLE_STRING && (!is_sized || has_size_of_result(function, position));
}

bool hazard_stays_in_global(const ApiFunction *function, const ApiParameter *parameter)
{
    return parameter->uses & USE_PUBLISHED && parameter->type.pointers &&
           function->reach <= MAX_SETTER_REACH;
}

bool hazard_ends_process(const ApiFunction *function)
{
    return function->effects & EFFECT_ENDS ||
           (function->effects & EFFECT_EXITS && api_is_named(function, WORDS_ENDING_PROCESS));
}

bool hazard_is_destructive(const ApiFunction *function)
{
    for (int i = 0; function->effects & EFFECT_RUNS && i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->uses & USE_COMMAND && parameter->role != ROLE_OBJECT)
            return true;
    }
    return function->effects & EFFECT_DESTROYS && function->reach <= MAX_WRAPPER_REACH;
}

bool hazard_refuse(GError **error, const ApiFunction *function, int position, const char *before,
                   const char *after)
{
    if (position == POSITION_RESULT)
        return fail(error, FAULT_INVALID, "it %s its result%s", before, after);
    if (position == POSITION_RECEIVER)
        return fail(error, FAULT_INVALID, "it %s 'this'%s", before, after);
    const char *name = api_parameter(function, position)->name;
    if (*name)
        return fail(error, FAULT_INVALID, "it %s '%s'%s", before, name, after);
    return fail(error, FAULT_INVALID, "it %s parameter %d%s", before, position + 1, after);
}
