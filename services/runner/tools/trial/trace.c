#include "trace.h"

#include <string.h>

#define PREFIX "harness: "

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
        if (called->is_step && called->number > 0)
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

bool trace_has_return(const char *output, const char *name)
{
    g_autofree char *line = g_strconcat(PREFIX "returns ", name, " ", NULL);
    return strstr(output, line) != NULL;
}

static void add_argument(Trace *trace, const char *const *words)
{
    Argument argument = {
        .operation = g_intern_string(words[1]),
        .name = g_intern_string(words[2]),
        .kind = g_intern_string(words[3]),
        .marks = g_str_equal(words[3], "object") ? MARK_FIRST : 0,
    };
    static const char *const marks[] = {"checked", "kept", "owned", "taken", "changed", "declared"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        argument.marks |= (unsigned)g_strv_contains(words + 4, marks[i]) << i;
    for (guint i = 0; i < trace->arguments->len; i++) {
        const Argument *other = &g_array_index(trace->arguments, Argument, i);
        if (other->operation == argument.operation && other->name == argument.name)
            return;
        if (other->operation == argument.operation && other->marks & MARK_FIRST)
            argument.marks &= ~(unsigned)MARK_FIRST;
    }
    g_array_append_val(trace->arguments, argument);
}

static void read_line(Trace *trace, const char *start)
{
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    guint count = g_strv_length(words);
    for (guint i = 1; i < count && g_str_equal(words[0], "has"); i++)
        g_ptr_array_add(trace->names, (char *)g_intern_string(words[i]));
    if (count >= 4 && g_str_equal(words[0], "argument"))
        add_argument(trace, (const char *const *)words);
    if (count < 3 || !g_str_equal(words[0], "calls") || trace_find(trace, words[1]))
        return;
    Called called = {g_intern_string(words[1]), (guint)g_ascii_strtoull(words[2], NULL, 10),
                     g_strv_contains((const char *const *)words + 3, "document"),
                     g_strv_contains((const char *const *)words + 3, "step"), .is_bare = true};
    for (guint i = 0; i < trace->arguments->len; i++) {
        const Argument *argument = &g_array_index(trace->arguments, Argument, i);
        if (argument->operation != called.name)
            continue;
        called.is_bare = false;
        called.keeps |= (argument->marks & MARK_KEPT) != 0;
        called.changes |= (argument->marks & MARK_CHANGED) != 0;
    }
    g_array_append_val(trace->calls, called);
}

Trace trace_read(const char *output, const Report *report)
{
    Trace trace = {g_array_new(false, false, sizeof(Argument)),
                   g_array_new(false, false, sizeof(Called)), g_ptr_array_new()};
    for (const char *at = output; (at = strstr(at, PREFIX));)
        read_line(&trace, at += strlen(PREFIX));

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
