#include "runner/triage/options.h"

#include "apimodel/name.h"

#include <string.h>

#define TRUSTING_WORDS "insitu situ inplace padded padding unchecked unsafe trusted"
#define TRUSTING_COMMENT "\\bpadd(ed|ing)\\b"

static const char *const directions[][2] = {
    {"encode* writer compress* deflate*", "decode* read* decompress* inflate* parse*"},
    {"decode* reader decompress* inflate*", "encode* write* compress* deflate*"},
};

static const char *value_with(const ApiParameter *parameter, const char *words)
{
    for (guint i = 0; i < parameter->values->len; i++) {
        if (name_has(parameter->values->pdata[i], words))
            return parameter->values->pdata[i];
    }
    return NULL;
}

static char *object_to_buffer(const ApiFunction *function, const ApiParameter *parameter)
{
    if (!value_with(parameter, TRUSTING_WORDS) &&
        !comment_says(function->comment, TRUSTING_COMMENT))
        return NULL;
    return g_strdup_printf("The crash takes an option of %s and overruns the harness's own buffer. "
                           "That function has an option under which the caller must give more "
                           "room than it states.",
                           function->name);
}

static char *object_to_direction(const ApiParameter *parameter, const Call *last)
{
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const char *value = value_with(parameter, directions[i][0]);
        if (value && name_has(name_unqualified(last->name), directions[i][1]))
            return g_strdup_printf("The crash takes an option such as %s, which makes the object "
                                   "work in the opposite direction to %s.",
                                   value, last->name);
    }
    return NULL;
}

char *options_objection(const Report *report, const GPtrArray *calls, const char *option)
{
    const char *space = strchr(option, ' ');
    g_autofree char *operation = space ? g_strndup(option, (size_t)(space - option)) : NULL;
    char *objection = NULL;
    for (guint i = 0; operation && i < calls->len && !objection; i++) {
        const Call *call = calls->pdata[i];
        const Call *last = calls->pdata[calls->len - 1];
        int arity = call->function && g_str_equal(call->operation, operation)
                        ? api_arity(call->function)
                        : 0;
        for (int position = 0; position < arity && !objection; position++) {
            const ApiParameter *parameter = api_parameter(call->function, position);
            if (!g_str_equal(parameter->name, space + 1))
                continue;
            if (stack_actor(report->allocated) == OWNER_HARNESS)
                objection = object_to_buffer(call->function, parameter);
            if (!objection && call != last && call->function->ownership == OWNERSHIP_CALLER)
                objection = object_to_direction(parameter, last);
        }
    }
    return objection;
}
