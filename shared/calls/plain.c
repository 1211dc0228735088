#include "calls/plain.h"

#include "base/text.h"
#include "calls/input.h"
#include "calls/print.h"

#include <string.h>

#define PLAN_START CALLS_TRACE_PREFIX "plans\n"

extern const char embedded_harness_in[];

guint plain_selector_bytes(guint plans)
{
    return plans > 256 ? 2 : plans > 1;
}

static guint end_of(OpenChoice choice)
{
    return choice.offset + choice.width;
}

static guint choice_bytes_of(const Calls *plan)
{
    guint bytes = 0;
    for (guint i = 0; i < plan->calls->len; i++) {
        const Call *call = calls_at(plan, i);
        bytes = MAX(bytes, end_of(call->choice));
        for (guint j = 0; j < call->values->len; j++)
            bytes = MAX(bytes, end_of(call_value_at(call, j)->choice));
    }
    return bytes;
}

static guint fields_of(const Calls *plan)
{
    guint fields = 0;
    for (guint i = 0; i < plan->calls->len; i++) {
        for (guint j = 0; j < calls_at(plan, i)->values->len; j++)
            fields += call_value_at(calls_at(plan, i), j)->part > 0;
    }
    return fields;
}

Plain *plain_read(const char *text, const Api *api)
{
    g_autoptr(Plain) plain = g_new0(Plain, 1);
    plain->plans = g_ptr_array_new_with_free_func((GDestroyNotify)calls_free);
    for (const char *start = strstr(text, PLAN_START), *end;
         start && plain->plans->len < PLAIN_MAX_PLANS; start = end) {
        end = strstr(start + 1, PLAN_START);
        g_autofree char *own = end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start);
        Calls *plan = calls_read(own, api);
        g_ptr_array_add(plain->plans, plan);
        plain->choice_bytes = MAX(plain->choice_bytes, choice_bytes_of(plan));
    }
    plain->choice_bytes = MAX(plain->choice_bytes, plain_selector_bytes(plain->plans->len));
    return plain->plans->len ? g_steal_pointer(&plain) : NULL;
}

void plain_free(Plain *plain)
{
    g_ptr_array_unref(plain->plans);
    g_free(plain);
}

/* ---- Printing ---- */

/* The call for whose sake the others are made. */
static const ApiFunction *target_of(const Calls *plan)
{
    for (guint i = 0; i < plan->calls->len; i++) {
        if (calls_at(plan, i)->is_step)
            return calls_at(plan, i)->function;
    }
    return NULL;
}

/* Writes the function that makes one plan's calls. Gives the statement that runs it, or NULL. */
static const char *print_plan(Emitter *file, Source *functions, const Calls *plan)
{
    g_auto(Scope) scope = {0};
    scope_open(&scope, file);
    const ApiFunction *target = target_of(plan);
    if (!target || !calls_print_open(plan, &scope))
        return NULL;
    const char *name = emit_name(file, NULL, emit_text(file, "fuzz_%s", target->name));
    bool chooses = choice_bytes_of(plan) > 0;
    source_comment(functions, *plan->program ? emit_text(file, "As in %s.", plan->program)
                                             : emit_text(file, "From %s:%d:\n%s", target->file,
                                                         target->line, target->prototype));
    scope_define(
        &scope, functions,
        emit_text(file, "%s(HarnessBytes input%s)", name, chooses ? ", HarnessBytes choices" : ""));
    return emit_text(file, "%s(input%s);", name, chooses ? ", choices" : "");
}

static void print_dispatch(Emitter *file, Source *into, const Plain *plain,
                           const GPtrArray *statements)
{
    if (plain->choice_bytes) {
        print_need_choices(file);
        source_line(into, "HarnessBytes choices = harness_cut_choices(&input, %u);",
                    plain->choice_bytes);
    }
    if (statements->len == 1) {
        source_line(into, "%s", (const char *)statements->pdata[0]);
        return;
    }
    source_line(into, "switch (harness_choice(choices, 0, %u) %% %u) {",
                plain_selector_bytes(statements->len), statements->len);
    for (guint i = 0; i < statements->len; i++)
        source_line(into, "case %u:\n\t%s\n\tbreak;", i, (const char *)statements->pdata[i]);
    source_line(into, "}");
}

static void print_startup(Emitter *file, Source *functions, const ApiFunction *startup)
{
    file->includes = MAX(file->includes, startup->include);
    source_line(functions, "%sint LLVMFuzzerInitialize(int *argc, char ***argv)\n{",
                file->is_cpp ? "extern \"C\" " : "");
    source_line(functions, "(void)argc;\n(void)argv;\n(void)%s();\nreturn 0;\n}", startup->name);
    source_gap(functions);
}

static const char *introduction(Emitter *file, const Plain *plain)
{
    const char *first = target_of(plain->plans->pdata[0])->name;
    g_autoptr(GString) text = g_string_new(NULL);
    if (plain->plans->len == 1)
        g_string_printf(text, "A libFuzzer harness for %s, written by Sherpa.\n\n", first);
    else
        g_string_printf(text,
                        "A libFuzzer harness for %s and %u more, written by Sherpa. Each input "
                        "goes to one of them.\n\n",
                        first, plain->plans->len - 1);
    if (plain->choice_bytes)
        g_string_append_printf(text,
                               "An input ends with %u byte%s of choices, such as flags and sizes. ",
                               plain->choice_bytes, plain->choice_bytes > 1 ? "s" : "");
    if (g_hash_table_contains(file->helpers, "harness_cut_field"))
        g_string_append(text, "Where a call takes several strings, NUL bytes separate them.");
    g_autoptr(Source) comment = source_new(0);
    source_comment(comment, g_strchomp(text->str));
    return emit_text(file, "%s", source_text(comment));
}

char *plain_print(const Plain *plain, GError **error)
{
    const Calls *first = plain->plans->pdata[0];
    g_auto(Emitter) file = {0};
    emitter_open(&file, first->api);
    g_autoptr(Source) functions = source_new(0);
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    for (guint i = 0; i < plain->plans->len; i++) {
        const char *statement = print_plan(&file, functions, plain->plans->pdata[i]);
        if (!statement) {
            fail(error, FAULT_INVALID, "plan %u of a harness lacks a value or a function", i + 1);
            return NULL;
        }
        g_ptr_array_add(statements, (char *)statement);
    }
    g_autoptr(Source) dispatch = source_new(1);
    print_dispatch(&file, dispatch, plain, statements);
    const ApiFunction *startup = api_function(first->api, first->startup);
    if (startup)
        print_startup(&file, functions, startup);

    /* clang-format off */
    return text_expand(embedded_harness_in, STRINGS(
        "introduction", introduction(&file, plain),
        "includes", emit_includes(&file),
        "support", source_text(file.support),
        "functions", source_text(functions),
        "linkage", file.is_cpp ? "extern \"C\" " : "",
        "dispatch", source_text(dispatch)), error);
    /* clang-format on */
}

/* ---- Inputs ---- */

GBytes *plain_seed(const Plain *plain, guint plan, GBytes *document, const char *field)
{
    GByteArray *seed = g_bytes_unref_to_array(g_bytes_ref(document));
    for (guint i = fields_of(plain->plans->pdata[plan]); i > 0; i--) {
        g_byte_array_append(seed, (const guint8 *)"", 1);
        g_byte_array_append(seed, (const guint8 *)field, (guint)strlen(field));
    }
    for (guint i = 0; i < plain->choice_bytes; i++) {
        guint8 choice = i < plain_selector_bytes(plain->plans->len) ? (guint8)(plan >> 8 * i) : 0;
        g_byte_array_append(seed, &choice, 1);
    }
    return g_byte_array_free_to_bytes(seed);
}

static guint32 bytes_of(GBytes *choices, OpenChoice choice)
{
    size_t size = 0;
    const guint8 *bytes = g_bytes_get_data(choices, &size);
    guint32 number = 0;
    for (guint i = 0; i < choice.width && choice.offset + i < size; i++)
        number |= (guint32)bytes[choice.offset + i] << 8 * i;
    return choice.kind == CHOICE_MASK ? number & choice.limit : number % MAX(choice.limit, 1);
}

static void fill_number(const Api *api, const ApiParameter *parameter, Value *value,
                        GBytes *choices)
{
    OpenChoice choice = value->choice;
    guint32 number = bytes_of(choices, choice);
    value->number =
        choice.kind == CHOICE_DOWN ? choice.limit - number : number + (choice.kind == CHOICE_ABOVE);
    if (choice.kind == CHOICE_ENUMERATOR && parameter) {
        g_autoptr(GPtrArray) constants = emit_enumerators(api_enum(api, parameter->type.base));
        if (number < constants->len)
            value->number = ((const ApiConstant *)constants->pdata[number])->value;
    }
    value->marks |= number ? 0 : MARK_ORDINARY;
    value->choice = (OpenChoice){CHOICE_NONE};
}

/* Takes the bytes that follow the last NUL of the first `*size`. */
static GBytes *cut_field(GBytes *body, size_t *size)
{
    const char *bytes = g_bytes_get_data(body, NULL);
    const char *nul = *size ? memrchr(bytes, '\0', *size) : NULL;
    size_t end = *size;
    *size = nul ? (size_t)(nul - bytes) : end;
    return g_bytes_new_from_bytes(body, nul ? *size + 1 : 0, nul ? end - *size - 1 : 0);
}

/* It takes the reference to `part`. */
static void fill_bytes(const ApiParameter *parameter, Value *value, GBytes *part)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(part, &size);
    int extent = parameter ? parameter->type.extent : 0;
    if (value->marks & MARK_TERMINATED) {
        size = size ? strnlen(bytes, size) : 0;
    } else if (extent) {
        value->form = VALUE_ROOM;
        value->number = extent;
        size = MIN(size, (size_t)extent);
    }
    g_bytes_unref(value->bytes);
    value->bytes = g_bytes_new_from_bytes(part, 0, size);
    value->part = NO_PART;
    g_bytes_unref(part);
}

static void fill_values(Calls *plan, const Input *input)
{
    size_t size = g_bytes_get_size(input->document);
    for (int wants_fields = 1; wants_fields >= 0; wants_fields--) {
        for (guint i = 0; i < plan->calls->len; i++) {
            const Call *call = calls_at(plan, i);
            for (guint j = 0; j < call->values->len; j++) {
                Value *value = call_value_at(call, j);
                const ApiParameter *parameter = call_parameter(call, value->label);
                if (value->choice.kind)
                    fill_number(plan->api, parameter, value, input->choices);
                else if (value->part > 0)
                    fill_bytes(parameter, value, cut_field(input->document, &size));
                else if (value->part == 0 && !wants_fields)
                    fill_bytes(parameter, value, g_bytes_new_from_bytes(input->document, 0, size));
            }
        }
    }
}

/* The position after the ACT_END of the block that opens at `start`. */
static guint end_of_block(const Calls *plan, guint start)
{
    guint at = start + 1;
    for (int depth = 1; depth > 0 && at < plan->calls->len; at++) {
        Act act = calls_at(plan, at)->act;
        depth += act == ACT_END ? -1 : act != ACT_RELEASE;
    }
    return at;
}

Calls *plain_fill(Plain *plain, GBytes *bytes)
{
    g_autoptr(Input) input = input_read(bytes, (InputLayout){.choice_bytes = plain->choice_bytes});
    guint count = plain->plans->len;
    OpenChoice selector = {CHOICE_BELOW, 0, plain_selector_bytes(count), count};
    Calls *plan = g_ptr_array_steal_index(plain->plans, bytes_of(input->choices, selector));
    fill_values(plan, input);
    for (guint i = plan->calls->len; i-- > 0;) {
        Call *call = calls_at(plan, i);
        if (call->act == ACT_IF_CHOICE && bytes_of(input->choices, call->choice) != call->object)
            g_ptr_array_remove_range(plan->calls, i, end_of_block(plan, i) - i);
        else
            call->choice = (OpenChoice){CHOICE_NONE};
    }
    return plan;
}
