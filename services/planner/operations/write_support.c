/* What operations share: names of traits and types, releasers, enum tables and callbacks. */
#include "planner/operations/writing.h"

#include "apimodel/name.h"

#include <string.h>

static const char *const trait_names[] = {
    "CHANGED",  "KEPT",       "TAKEN",    "TAKEN_ON_SUCCESS",
    "CHILD",    "FEEDS",      "FED",      "SPENT_ON_FAILURE",
    "OWNED",    "READ_ONLY",  "OPTIONAL", "EXTRA",
    "CHECKED",  "WIDE",       "SMALL",    "ZERO",
    "DOCUMENT", "TERMINATED", "SETTING",  "APART",
    "SPENT",    "DECLARED",
};
G_STATIC_ASSERT(1 << (G_N_ELEMENTS(trait_names) - 1) == TRAIT_DECLARED);

const char *write_traits(Writer *writer, unsigned traits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(trait_names); i++) {
        if (traits & 1U << i)
            g_string_append_printf(text, "%sHARNESS_%s", text->len ? " | " : "", trait_names[i]);
    }
    return text->len ? emit_text(&writer->file, "%s", text->str) : "0";
}

static const char *short_name(const char *record)
{
    const char *tag = name_untagged(record);
    return strchr(tag, '<') ? tag : name_unqualified(tag);
}

const char *write_type(Writer *writer, const ObjectType *type)
{
    if (!type || !type->is_wanted)
        return NULL;
    Emitter *file = &writer->file;
    const char *wish = emit_text(file, "TYPE_%.48s%s%s", short_name(type->record->name),
                                 type->cleanup ? "_for_" : "",
                                 type->cleanup ? name_unqualified(type->cleanup->name) : "");
    const char *name = NULL;
    emit_claim(file, emit_text(file, "type %p", (const void *)type), wish, &name);
    return name;
}

const char *write_release(Writer *writer, Release release, const char *record)
{
    Emitter *file = &writer->file;
    if (release.kind == RELEASE_BY_DELETE)
        return emit_text(file, "harness_delete<%s>", record);
    if (release.kind != RELEASE_BY_FUNCTION)
        return release.kind == RELEASE_BY_FREE ? "free" : "NULL";

    const ApiFunction *function = release.function;
    const char *name = NULL;
    if (!emit_claim(file, emit_text(file, "release %p", (const void *)function),
                    emit_text(file, "release_by_%s", name_unqualified(function->name)), &name))
        return name;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < api_arity(function); i++) {
        const ApiType *type = &api_parameter(function, i)->type;
        g_string_append(list, i ? ", " : "");
        if (i != (int)release.needs_owner)
            g_string_append_printf(list, "(%s)%s", type->spelling, i ? "0" : "harness_now.owner");
        else if (type->pointers == 0)
            g_string_append_printf(list, "*(%s *)object", type->spelling);
        else
            g_string_append_printf(list, "(%s)%sobject", type->spelling,
                                   type->pointers == 2 ? "&" : "");
    }
    g_string_append_printf(writer->releasers, "{%s, \"%s\"},\n", name, function->name);
    file->includes = MAX(file->includes, function->include);
    source_line(file->support, "static void %s(void *object)\n{\n%s(%s);\n}", name, function->name,
                list->str);
    source_gap(file->support);
    return name;
}

void write_table(const Emitter *file, Source *into, const char *name, const GPtrArray *values)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(list, "%s%s%s", i ? ", " : "", file->is_cpp ? "(long long)" : "",
                               (const char *)values->pdata[i]);
    source_line(into, "static const long long %s[] = {%s};", name, list->str);
}

const char *write_enumerators(Writer *writer, const char *name)
{
    Emitter *file = &writer->file;
    g_autoptr(GPtrArray) values = emit_enumerators(api_enum(file->api, name));
    for (guint i = 0; i < values->len; i++)
        values->pdata[i] = (char *)((const ApiConstant *)values->pdata[i])->name;
    const char *table = NULL;
    if (!values->len ||
        !emit_claim(file, emit_text(file, "enum %s", name),
                    emit_text(file, "values_of_%s", name_unqualified(name)), &table))
        return table;
    /* The first is what a harness passes when it has no say. */
    if (name_ends(values->pdata[0], WORDS_NO_VALUE))
        g_ptr_array_add(values, g_ptr_array_steal_index(values, 0));
    write_table(file, file->support, table, values);
    source_gap(file->support);
    return table;
}

const char *write_stub(Writer *writer, const ApiType *type, const char *wish, StubDuty duty)
{
    return stub_write(&writer->file, type, wish, (StubStyle){STUB_IN_ENGINE, .duty = duty});
}

const char *write_refill(Writer *writer, const ObjectType *type)
{
    Emitter *file = &writer->file;
    const char *record = type->record->name;
    const char *name = NULL;
    if (!emit_claim(file, emit_text(file, "refill %s", record),
                    emit_text(file, "refill_%s", short_name(record)), &name))
        return name;
    Source *support = file->support;
    Window in = type->input;
    Window out = type->output;
    source_comment(support, "Gives the stream more input if it has none left, and new room.");
    source_line(support, "static HarnessBytes %s(%s *stream, bool wants_input)\n{", name, record);
    source_line(support, "if (wants_input && stream->%s == 0) {", in.length->name);
    source_line(support, "HarnessBytes bytes = harness_bytes(\"%s\", HARNESS_DOCUMENT, NULL);",
                in.pointer->name);
    source_line(support, "stream->%s = (%s)bytes.data;", in.pointer->name,
                in.pointer->type.spelling);
    source_line(support, "stream->%s = (%s)harness_told(\"%s\", bytes.size);\n}", in.length->name,
                in.length->type.spelling, in.length->name);
    source_line(support, "size_t capacity = harness_capacity();");
    source_line(support, "stream->%s = (%s)harness_blank(\"%s\", capacity, 1);", out.pointer->name,
                out.pointer->type.spelling, out.pointer->name);
    source_line(support, "stream->%s = (%s)harness_told(\"%s\", capacity);", out.length->name,
                out.length->type.spelling, out.length->name);
    source_line(support, "return harness_span(stream->%s, capacity);\n}", out.pointer->name);
    source_gap(support);
    return name;
}
