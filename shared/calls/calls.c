#include "calls/calls.h"

#include "apimodel/name.h"

Calls *calls_new(const Api *api)
{
    Calls calls = {
        .api = api,
        .calls = g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
        .operations = g_ptr_array_new(),
        .startup = "",
        .program = "",
        .texts = g_string_chunk_new(1 << 10),
    };
    return g_memdup2(&calls, sizeof calls);
}

void calls_free(Calls *calls)
{
    g_ptr_array_unref(calls->calls);
    g_ptr_array_unref(calls->operations);
    g_string_chunk_free(calls->texts);
    g_free(calls);
}

static void value_clear(void *value)
{
    g_bytes_unref(((Value *)value)->bytes);
}

Call *call_new(Calls *calls, Act act, const char *operation)
{
    Call call = {
        .act = act,
        .operation = g_string_chunk_insert_const(calls->texts, operation),
        .detail = "",
        .shape = "",
        .values = g_array_new(false, false, sizeof(Value)),
        .products = g_array_new(false, false, sizeof(Product)),
        .callbacks = g_ptr_array_new(),
        .object = NO_OBJECT,
    };
    g_array_set_clear_func(call.values, value_clear);
    return g_memdup2(&call, sizeof call);
}

Call *calls_add(Calls *calls, Call *call)
{
    g_ptr_array_add(calls->calls, call);
    return call;
}

void call_free(Call *call)
{
    g_array_unref(call->values);
    g_array_unref(call->products);
    g_ptr_array_unref(call->callbacks);
    g_free(call);
}

Value *call_value(const Call *call, const char *label)
{
    for (guint i = 0; i < call->values->len; i++) {
        if (g_str_equal(call_value_at(call, i)->label, label))
            return call_value_at(call, i);
    }
    return NULL;
}

Value *call_ensure_value(Calls *calls, Call *call, const char *label)
{
    Value *known = call_value(call, label);
    if (known)
        return known;
    Value value = {g_string_chunk_insert_const(calls->texts, label), "", .usual = NO_USUAL,
                   .part = NO_PART};
    g_array_append_val(call->values, value);
    return call_value_at(call, call->values->len - 1);
}

const Product *call_product(const Call *call, const char *label)
{
    for (guint i = 0; i < call->products->len; i++) {
        if (g_str_equal(call_product_at(call, i)->label, label))
            return call_product_at(call, i);
    }
    return NULL;
}

const Call *calls_maker(const Calls *calls, gint64 object, const Product **product)
{
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        for (guint j = 0; j < call->products->len; j++) {
            if (call_product_at(call, j)->id != object)
                continue;
            if (product)
                *product = call_product_at(call, j);
            return call;
        }
    }
    return NULL;
}

gint64 call_subject(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        if (call_value_at(call, i)->form == VALUE_OBJECT)
            return call_value_at(call, i)->number;
    }
    return call->act == ACT_RELEASE ? call->object : NO_OBJECT;
}

const char *call_name(const Call *call)
{
    return call->function ? call->function->name : call->operation;
}

char *call_operation_of(const ApiFunction *function)
{
    const char *own = function->form == FORM_CONSTRUCTOR ? "new" : name_unqualified(function->name);
    g_autofree char *wish = function->form == FORM_FUNCTION
                                ? g_strdup(own)
                                : g_strconcat(name_unqualified(function->receiver), "_", own, NULL);
    GString *plain = g_string_new(NULL);
    name_append_plain(plain, wish, MAX_OPERATION_BYTES);
    return g_string_free(plain, false);
}

const char *call_label(const ApiFunction *function, int position)
{
    const char *name = api_parameter(function, position)->name;
    if (g_regex_match_simple("\\A[A-Za-z_]\\w{0,60}\\z", name, G_REGEX_RAW, 0) &&
        !g_str_equal(name, LABEL_RESULT))
        return name;
    g_autofree char *numbered = g_strdup_printf("argument%d", position + 1);
    return g_intern_string(numbered);
}

const ApiParameter *call_parameter(const Call *call, const char *label)
{
    for (int i = 0; call->function && i < api_arity(call->function); i++) {
        if (g_str_equal(call_label(call->function, i), label))
            return api_parameter(call->function, i);
    }
    return NULL;
}

bool calls_takes_document(const Calls *calls)
{
    for (guint i = 0; i < calls->calls->len; i++) {
        if (calls_at(calls, i)->takes_document)
            return true;
    }
    return false;
}
