#include "planner/harness/harness.h"

#include "base/text.h"
#include "planner/harness/emit.h"

#include <string.h>

extern const char embedded_harness_in[], embedded_choose_in[], embedded_field_in[],
    embedded_copy_in[], embedded_string_in[], embedded_block_in[], embedded_container_in[],
    embedded_scratch_in[];

static const struct {
    Helper helper;
    const char *text;
} helpers[] = {
    {HELPER_CHOOSE, embedded_choose_in},   {HELPER_FIELD, embedded_field_in},
    {HELPER_COPY, embedded_copy_in},       {HELPER_STRING, embedded_string_in},
    {HELPER_BLOCK, embedded_block_in},     {HELPER_CONTAINER, embedded_container_in},
    {HELPER_SCRATCH, embedded_scratch_in},
};

/* Writes the function that makes one call. Returns the statement that runs it. */
static const char *emit_case(Emitter *file, Source *functions, const Call *call, Harness *harness)
{
    g_auto(Scope) scope = {0};
    scope_open(&scope, file);
    int fields = emit_inputs(&scope, call);
    emit_call(&scope, call, (Variable){0});
    source_unwind(scope.body, 0);
    g_array_append_val(harness->fields, fields);
    harness->choice_bytes = MAX(harness->choice_bytes, scope.choice_bytes);

    const ApiFunction *function = call->function;
    const char *name = emit_name(file, NULL, emit_text(file, "fuzz_%s", function->name));

    source_comment(functions, emit_text(file, "From %s:%d:\n%s", function->file, function->line,
                                        function->prototype));
    scope_define(&scope, functions,
                 emit_text(file, "%s(HarnessBytes input%s)", name,
                           scope.choice_bytes ? ", HarnessBytes *choices" : ""));
    return emit_text(file, "%s(input%s);", name, scope.choice_bytes ? ", &choices" : "");
}

static int selector_bytes(guint calls)
{
    return calls > 256 ? 2 : calls > 1;
}

static void emit_dispatch(Emitter *file, Source *dispatch, const GPtrArray *statements,
                          Harness *harness)
{
    int selector = selector_bytes(statements->len);
    harness->choice_bytes += selector;
    if (harness->choice_bytes) {
        file->helpers |= HELPER_CHOOSE;
        source_line(dispatch, "HarnessBytes choices = harness_cut_choices(&input, %d);",
                    harness->choice_bytes);
    }
    if (!selector) {
        source_line(dispatch, "%s", (const char *)statements->pdata[0]);
        return;
    }
    source_line(dispatch, "switch (harness_choose(&choices, %d) %% %u) {", selector,
                statements->len);
    for (guint i = 0; i < statements->len; i++)
        source_line(dispatch, "case %u:\n\t%s\n\tbreak;", i, (const char *)statements->pdata[i]);
    source_line(dispatch, "}");
}

static void emit_startup(Emitter *file, Source *functions, const ApiFunction *startup)
{
    file->includes = MAX(file->includes, startup->include);
    source_line(functions, "%sint LLVMFuzzerInitialize(int *argc, char ***argv)\n{",
                file->is_cpp ? "extern \"C\" " : "");
    source_line(functions, "(void)argc;\n(void)argv;\n(void)%s();\nreturn 0;\n}", startup->name);
    source_gap(functions);
}

static const char *introduction(Emitter *file, const GPtrArray *calls, const Harness *harness)
{
    const char *first = ((const Call *)calls->pdata[0])->function->name;
    g_autoptr(GString) text = g_string_new(NULL);
    if (calls->len == 1)
        g_string_printf(text, "A libFuzzer harness for %s, written by Sherpa.", first);
    else
        g_string_printf(text,
                        "A libFuzzer harness for %s and %u more, written by Sherpa. Each input "
                        "goes to one of them.",
                        first, calls->len - 1);
    if (harness->choice_bytes || file->helpers & HELPER_FIELD)
        g_string_append(text, "\n\n");
    if (harness->choice_bytes)
        g_string_append_printf(text,
                               "An input ends with %d byte%s of choices, such as flags and sizes. ",
                               harness->choice_bytes, harness->choice_bytes > 1 ? "s" : "");
    if (file->helpers & HELPER_FIELD)
        g_string_append(text, "Where a call takes several strings, NUL bytes separate them.");
    g_autoptr(Source) comment = source_new(0);
    source_comment(comment, g_strchomp(text->str));
    return emit_text(file, "%s", source_text(comment));
}

static const char *helper_definitions(Emitter *file)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (file->helpers & helpers[i].helper)
            g_string_append_printf(text, "%s\n", helpers[i].text);
    }
    return emit_text(file, "%s", text->str);
}

Harness *harness_write(const Caller *caller, const GPtrArray *calls, GError **error)
{
    g_auto(Emitter) file = {0};
    emitter_open(&file, caller_api(caller));
    g_autoptr(Harness) harness = g_new0(Harness, 1);
    harness->extension = file.is_cpp ? ".cc" : ".c";
    harness->fields = g_array_new(false, false, sizeof(int));

    g_autoptr(Source) functions = source_new(0);
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++)
        g_ptr_array_add(statements, (char *)emit_case(&file, functions, calls->pdata[i], harness));
    g_autoptr(Source) dispatch = source_new(1);
    emit_dispatch(&file, dispatch, statements, harness);
    const ApiFunction *startup = catalog_startup(caller_catalog(caller));
    if (startup)
        emit_startup(&file, functions, startup);

    /* clang-format off */
    harness->text = text_expand(embedded_harness_in, STRINGS(
        "introduction", introduction(&file, calls, harness),
        "includes", emit_includes(&file),
        "helpers", helper_definitions(&file),
        "support", source_text(file.support),
        "functions", source_text(functions),
        "linkage", file.is_cpp ? "extern \"C\" " : "",
        "dispatch", source_text(dispatch)), error);
    /* clang-format on */
    return harness->text ? g_steal_pointer(&harness) : NULL;
}

void harness_free(Harness *harness)
{
    g_free(harness->text);
    g_array_unref(harness->fields);
    g_free(harness);
}

GByteArray *harness_seed(const Harness *harness, guint call, GBytes *document, const char *field)
{
    GByteArray *seed = g_bytes_unref_to_array(g_bytes_ref(document));
    for (int i = 0; i < g_array_index(harness->fields, int, call); i++) {
        g_byte_array_append(seed, (const guint8 *)"", 1);
        g_byte_array_append(seed, (const guint8 *)field, (guint)strlen(field));
    }
    for (int i = 0; i < harness->choice_bytes; i++) {
        guint8 choice = i < selector_bytes(harness->fields->len) ? (guint8)(call >> 8 * i) : 0;
        g_byte_array_append(seed, &choice, 1);
    }
    return seed;
}
