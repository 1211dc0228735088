#include "runner/judge/control.h"

#include <string.h>

void control_clear(Control *control)
{
    g_clear_pointer(&control->callbacks, g_ptr_array_unref);
}

/* Each step gets a text of this length, which is the same for all steps or its own. */
static Input *with_texts(const Input *crash, size_t length, bool are_alike)
{
    Input *input = input_copy(crash);
    for (guint i = 0; i < input->steps->len; i++) {
        g_bytes_unref(input_step(input, i)->texts);
        char letter = (char)('a' + (are_alike ? 0 : i % 26));
        input_step(input, i)->texts = g_bytes_new_take(g_strnfill(length, letter), length);
    }
    return input;
}

GBytes *control_with_ordinary_numbers(const Input *crash, const Calls *calls)
{
    const Call *last = calls->calls->len ? calls_at(calls, calls->calls->len - 1) : NULL;
    bool has_number = false;
    for (guint i = 0; last && last->is_step && i < last->values->len; i++) {
        const Value *value = call_value_at(last, i);
        has_number |= value->form == VALUE_NUMBER && !(value->marks & MARK_ORDINARY);
    }
    if (!has_number || !crash->steps->len)
        return NULL;
    g_autoptr(Input) input = input_copy(crash);
    StepHead *head = &input_step(input, input->steps->len - 1)->head;
    memset(head->choices, 0, sizeof head->choices);
    return input_write(input);
}

bool control_needs_no_texts(const Input *crash, const Calls *calls)
{
    int buffers = 0, documents = 0;
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            GBytes *bytes = call_value_at(call, j)->bytes;
            buffers += bytes != NULL;
            documents += bytes && call->takes_document && g_bytes_equal(bytes, crash->document);
        }
    }
    return buffers == 1 && documents == 1;
}

GPtrArray *control_with_texts(const Input *crash)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GBytes) own = input_write(crash);
    static const size_t lengths[] = {1, 1, 4, 4, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autoptr(Input) input = with_texts(crash, lengths[i], i % 2);
        g_autoptr(GBytes) bytes = input_write(input);
        if (!g_bytes_equal(bytes, own) &&
            !g_ptr_array_find_with_equal_func(inputs, bytes, g_bytes_equal, NULL))
            g_ptr_array_add(inputs, g_steal_pointer(&bytes));
    }
    return inputs;
}

GPtrArray *control_with_less_history(const Input *crash)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i + 2 < crash->steps->len; i++) {
        g_autoptr(Input) input = input_copy(crash);
        if (input_step(input, i)->head.repeats)
            input_step(input, i)->head.repeats = 0;
        else
            g_array_remove_index(input->steps, i);
        g_ptr_array_add(inputs, input_write(input));
    }
    return inputs;
}

GPtrArray *control_with_documents(const Input *crash, const GPtrArray *documents)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < documents->len; i++) {
        if (g_bytes_equal(documents->pdata[i], crash->document))
            continue;
        g_autoptr(Input) input = input_copy(crash);
        g_bytes_unref(input->document);
        input->document = g_bytes_ref(documents->pdata[i]);
        g_ptr_array_add(inputs, input_write(input));
    }
    return inputs;
}

/* The last call of the operation that went so. With no `like`, one that went in any way. */
static const Call *find_call(const Calls *run, const char *operation, const Call *like)
{
    for (guint i = run->calls->len; i-- > 0;) {
        const Call *call = calls_at(run, i);
        if (g_str_equal(call->operation, operation) &&
            (!like || call->has_failed == like->has_failed))
            return call;
    }
    return NULL;
}

static bool goes_alike(const Calls *crash, const Calls *run)
{
    for (guint i = 0; i < crash->calls->len; i++) {
        const Call *call = calls_at(crash, i);
        bool is_under_way = i + 1 == crash->calls->len && !crash->has_ended;
        if (call->act != ACT_RELEASE &&
            !find_call(run, call->operation, is_under_way ? NULL : call))
            return false;
    }
    return true;
}

static void add_callbacks(Control *control, const Calls *run)
{
    if (!control->callbacks)
        control->callbacks = g_ptr_array_new();
    for (guint i = 0; i < run->calls->len; i++) {
        const GPtrArray *own = calls_at(run, i)->callbacks;
        for (guint j = 0; j < own->len; j++) {
            char *name = (char *)g_intern_string(own->pdata[j]);
            if (!g_ptr_array_find(control->callbacks, name, NULL))
                g_ptr_array_add(control->callbacks, name);
        }
    }
}

void control_add(Control *control, const Calls *crash, const Calls *run, bool has_crashed)
{
    if (!crash->calls->len || (run && !goes_alike(crash, run)))
        return;
    if (has_crashed) {
        control->crashed++;
        return;
    }
    const Call *last = calls_at(crash, crash->calls->len - 1);
    bool has_succeeded =
        !run || last->act == ACT_RELEASE || find_call(run, last->operation, &(Call){0});
    control->returned++;
    control->succeeded += has_succeeded;
    if (run && has_succeeded)
        add_callbacks(control, run);
}
