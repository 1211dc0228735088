#include "runner/triage/calls.h"

#include <string.h>

#define TRACED_CALL "^harness: calls (\\w{1,200}) \\d"
#define MAX_CALLS 1000

static void call_free(void *pointer)
{
    Call *call = pointer;
    g_free(call->name);
    g_free(call->operation);
    g_free(call);
}

GPtrArray *calls_new(void)
{
    return g_ptr_array_new_with_free_func(call_free);
}

void calls_add(GPtrArray *calls, const char *name, const char *operation,
               const ApiFunction *function)
{
    Call call = {g_strdup(name), g_strdup(operation), function, 1};
    g_ptr_array_add(calls, g_memdup2(&call, sizeof call));
}

static Call *last_of(const GPtrArray *calls)
{
    return calls->len > 0 ? calls->pdata[calls->len - 1] : NULL;
}

/* Without what a comment adds to a prototype when it wraps or escapes one. */
static char *squeezed(const char *text, size_t length)
{
    GString *kept = g_string_new(NULL);
    for (size_t i = 0; i < length; i++) {
        if (!strchr(" \n\r\t*/", text[i]))
            g_string_append_c(kept, text[i]);
    }
    return g_string_free(kept, false);
}

/* The comment above an operation is the prototype of the function that it calls. */
static const ApiFunction *function_of(const char *operation, const char *harness, const Api *api)
{
    g_autofree char *head =
        g_strconcat("\nstatic void " FRAME_OPERATION_PREFIX, operation, "(", NULL);
    const char *end = api ? strstr(harness, head) : NULL;
    const char *start = end ? g_strrstr_len(harness, end - harness, "\n/*") : NULL;
    g_autofree char *comment = start ? squeezed(start, (size_t)(end - start)) : NULL;
    for (guint i = 0; comment && i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        g_autofree char *prototype = squeezed(function->prototype, strlen(function->prototype));
        if (g_str_equal(prototype, comment))
            return function;
    }
    return NULL;
}

static const Call *find_operation(const GPtrArray *calls, const char *operation)
{
    for (guint i = 0; i < calls->len; i++) {
        if (g_str_equal(((const Call *)calls->pdata[i])->operation, operation))
            return calls->pdata[i];
    }
    return NULL;
}

GPtrArray *calls_from_trace(const char *output, const char *harness, const Api *api)
{
    GPtrArray *calls = calls_new();
    g_autoptr(GRegex) traced = g_regex_new(TRACED_CALL, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(traced, output, 0, &match);
         g_match_info_matches(match) && calls->len < MAX_CALLS; g_match_info_next(match, NULL)) {
        g_autofree char *operation = g_match_info_fetch(match, 1);
        Call *last = last_of(calls);
        if (last && g_str_equal(last->operation, operation)) {
            last->times++;
            continue;
        }
        const Call *earlier = find_operation(calls, operation);
        const ApiFunction *function =
            earlier ? earlier->function : function_of(operation, harness, api);
        calls_add(calls, function ? function->name : operation, operation, function);
    }
    return calls;
}

GPtrArray *calls_from_stacks(const Report *report, const Api *api)
{
    GPtrArray *calls = calls_new();
    const GPtrArray *stacks[] = {report->allocated, report->freed, report->stack};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        const Frame *entry = stack_outermost(stacks[i], OWNER_LIBRARY);
        /* A stack that was cut off before the harness does not show the way in. */
        bool is_whole = stack_innermost(stacks[i], OWNER_HARNESS) != NULL;
        const Call *last = last_of(calls);
        if (entry && is_whole && !(last && g_str_equal(last->name, entry->function)))
            calls_add(calls, entry->function, "", api ? api_function(api, entry->function) : NULL);
    }
    return calls;
}

const Call *calls_find_running(const GPtrArray *calls, const GPtrArray *stack)
{
    const char *operation = stack_operation(stack);
    return operation ? find_operation(calls, operation) : NULL;
}
