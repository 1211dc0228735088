#include "runner/triage/calls.h"

#include "calls/plain.h"
#include "runner/judge/judge.h"

#define TRACE_END CALLS_TRACE_PREFIX "ends\n"

/* A call that was given no object and failed has left nothing for later ones. */
static bool is_idle(const Calls *calls, const Call *call, const Report *report)
{
    const GPtrArray *stacks[] = {report->stack, report->freed, report->allocated, report->failed};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        if (judge_call_in(calls, stacks[i]) == call)
            return false;
    }
    return call->has_failed && !call->products->len && call_subject(call) == NO_OBJECT;
}

/* libFuzzer runs an input a second time before it reports its leak. */
static char *first_run(const char *output, const Report *report)
{
    g_auto(GStrv) runs = g_strsplit(output, TRACE_END, 4);
    bool is_doubled = g_str_equal(report->kind, KIND_LEAK) && g_strv_length(runs) == 3;
    return is_doubled ? g_strconcat(runs[0], TRACE_END, NULL) : g_strdup(output);
}

Calls *calls_of_trace(const Api *api, const char *output, const Report *report)
{
    g_autofree char *trace = first_run(output, report);
    g_autoptr(Calls) calls = calls_read(trace, api);
    /* Of a list of inputs, only the last can have crashed after its end. */
    if (calls->calls->len && !calls_at(calls, calls->calls->len - 1)->has_returned)
        calls->has_ended = false;
    for (guint i = calls->calls->len; i-- > 0;) {
        if (is_idle(calls, calls_at(calls, i), report))
            g_ptr_array_remove_index(calls->calls, i);
    }
    return calls->calls->len && !calls->is_plan ? g_steal_pointer(&calls) : NULL;
}

Calls *calls_of_plans(const Api *api, const char *plans, const GString *input, const Report *report)
{
    g_autoptr(Plain) plain = plain_read(plans, api);
    g_autoptr(GBytes) bytes = g_bytes_new(input->str, input->len);
    Calls *calls = plain ? plain_fill(plain, bytes) : NULL;
    const Call *last =
        calls && !g_str_equal(report->kind, KIND_LEAK) ? judge_call_in(calls, report->stack) : NULL;
    guint position = 0;
    if (last && g_ptr_array_find(calls->calls, last, &position)) {
        g_ptr_array_set_size(calls->calls, (gint)position + 1);
        calls->has_ended = false;
    }
    return calls;
}

Calls *calls_of_stacks(const Api *api, const Report *report)
{
    Calls *calls = calls_new(api);
    const GPtrArray *stacks[] = {report->allocated, report->freed, report->stack};
    const char *last = "";
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        const Frame *entry = stack_outermost(stacks[i], OWNER_LIBRARY);
        /* A stack that was cut off before the harness does not show the way in. */
        if (!entry || !stack_innermost(stacks[i], OWNER_HARNESS) ||
            g_str_equal(last, entry->function))
            continue;
        last = entry->function;
        calls_add(calls, call_new(calls, ACT_CALL, last))->function =
            api ? api_function(api, last) : NULL;
    }
    return calls;
}

GBytes *calls_document(const Calls *calls)
{
    GBytes *found = NULL;
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            if (!value->bytes || !(value->marks & MARK_DOCUMENT || value->form == VALUE_FILE))
                continue;
            if (found && !g_bytes_equal(found, value->bytes))
                return NULL;
            found = value->bytes;
        }
    }
    return found;
}
