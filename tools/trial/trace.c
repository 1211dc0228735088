#include "trace.h"

#include "base/text.h"

const Called *trace_find(const Trace *trace, const char *name)
{
    for (guint i = 0; i < trace->calls->len; i++) {
        if (g_str_equal(g_array_index(trace->calls, Called, i).name, name))
            return &g_array_index(trace->calls, Called, i);
    }
    return NULL;
}

const Called *trace_last_other_step(const Trace *trace)
{
    for (guint i = trace->calls->len; i-- > 0;) {
        const Called *called = &g_array_index(trace->calls, Called, i);
        if (called->is_step && !called->is_main)
            return called;
    }
    return NULL;
}

bool trace_has_argument(const Trace *trace, const char *operation, const char *kind, unsigned marks)
{
    for (guint i = 0; i < trace->arguments->len; i++) {
        const Argument *argument = &g_array_index(trace->arguments, Argument, i);
        if (g_str_equal(argument->operation, operation) && g_str_equal(argument->kind, kind) &&
            (argument->marks & marks) == marks)
            return true;
    }
    return false;
}

static void add_call(Trace *trace, const Call *call)
{
    Called called = {g_intern_string(call->operation), call->is_main, call->takes_document,
                     call->is_step, .is_bare = true};
    bool has_object = false;
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        bool is_object = g_str_equal(value->kind, "object");
        bool is_product = g_strv_contains(STRINGS("result", "handle", "memory"), value->kind);
        Argument argument = {g_intern_string(value->kind), called.name,
                             g_intern_string(value->label),
                             value->marks | (is_object && !has_object ? MARK_FIRST : 0)};
        g_array_append_val(trace->arguments, argument);
        has_object |= is_object;
        called.is_bare &= is_product;
        called.keeps |= (value->marks & MARK_KEPT) != 0;
        called.changes |= (value->marks & MARK_CHANGED) != 0;
    }
    g_array_append_val(trace->calls, called);
}

Trace trace_read(const char *output, const Report *report)
{
    Trace trace = {g_array_new(false, false, sizeof(Argument)),
                   g_array_new(false, false, sizeof(Called)), g_ptr_array_new()};
    g_autoptr(Calls) calls = calls_read(output, NULL);
    for (guint i = 0; i < calls->operations->len; i++)
        g_ptr_array_add(trace.names, (char *)g_intern_string(calls->operations->pdata[i]));
    for (guint i = 0; i < calls->calls->len; i++) {
        if (!trace_find(&trace, calls_at(calls, i)->operation))
            add_call(&trace, calls_at(calls, i));
    }

    /* Where memory was lost or misused, the call that allocated it is seldom the one at fault. */
    bool is_late = report->freed->len > 0 || g_str_equal(report->kind, KIND_LEAK);
    const char *running = stack_operation(report->stack);
    Called *active = running ? (Called *)trace_find(&trace, running) : NULL;
    if (active)
        active->is_active = true;
    const Called *culprit = is_late ? NULL : active;
    for (guint i = 0; is_late && i < trace.calls->len; i++) {
        if (g_array_index(trace.calls, Called, i).keeps)
            culprit = &g_array_index(trace.calls, Called, i);
    }
    if (!culprit && trace.calls->len)
        culprit = &g_array_index(trace.calls, Called, trace.calls->len - 1);
    if (culprit)
        trace.culprit = *culprit;
    return trace;
}

void trace_clear(Trace *trace)
{
    g_array_unref(trace->arguments);
    g_array_unref(trace->calls);
    g_ptr_array_unref(trace->names);
}
