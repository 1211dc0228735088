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
    "SPENT",
};
G_STATIC_ASSERT(1 << (G_N_ELEMENTS(trait_names) - 1) == TRAIT_SPENT);

const char *write_traits(Writer *writer, unsigned traits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(trait_names); i++) {
        if (traits & 1U << i)
            g_string_append_printf(text, "%sHARNESS_%s", text->len ? " | " : "", trait_names[i]);
    }
    return text->len ? emit_text(&writer->file, "%s", text->str) : "0";
}

/* Sets `name` to the helper for a purpose. True if that is new, and has yet to be written. */
static bool claim(Writer *writer, const char *purpose, const char *wish, const char **name)
{
    *name = g_hash_table_lookup(writer->helpers, purpose);
    if (*name)
        return false;
    *name = emit_name(&writer->file, NULL, wish);
    g_hash_table_insert(writer->helpers, (char *)purpose, (char *)*name);
    return true;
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
    claim(writer, emit_text(file, "type %p", (const void *)type), wish, &name);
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
    if (!claim(writer, emit_text(file, "release %p", (const void *)function),
               emit_text(file, "release_by_%s", name_unqualified(function->name)), &name))
        return name;
    const ApiType *type = &api_parameter(function, 0)->type;
    file->includes = MAX(file->includes, function->include);
    source_line(file->support, "static void %s(void *object)\n{", name);
    if (type->pointers == 0)
        source_line(file->support, "%s(*(%s *)object);", function->name, type->spelling);
    else
        source_line(file->support, "%s((%s)%sobject);", function->name, type->spelling,
                    type->pointers == 2 ? "&" : "");
    source_line(file->support, "}");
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
    const char *table = NULL;
    if (!values->len || !claim(writer, emit_text(file, "enum %s", name),
                               emit_text(file, "values_of_%s", name_unqualified(name)), &table))
        return table;
    /* The first is what a harness passes when it has no say. */
    if (name_ends(values->pdata[0], "none invalid unknown undefined error"))
        g_ptr_array_add(values, g_ptr_array_steal_index(values, 0));
    write_table(file, file->support, table, values);
    source_gap(file->support);
    return table;
}

typedef struct {
    Writer *writer;
    const GPtrArray *parts;
    Scope scope;
    const char *names[API_MAX_PARAMETERS + 2];
    const char *manner;
    const char *asked; /* the size of its buffer */
    const char *unit;  /* of an element, if sizes count elements */
    bool reads;
    bool reports; /* it gives its count through a pointer */
} Stub;

static const ApiParameter *part_of(const Stub *stub, int position)
{
    return stub->parts->pdata[position];
}

static const char *size_of_buffer(Stub *stub, int position)
{
    Emitter *file = &stub->writer->file;
    int partner = part_of(stub, position)->partner;
    const ApiParameter *size = part_of(stub, partner);
    if (size->role == ROLE_END)
        return emit_text(file, "(size_t)(%s - %s)", stub->names[partner], stub->names[position]);
    const char *number =
        emit_text(file, "(size_t)%s%s", size->type.pointers ? "*" : "", stub->names[partner]);
    if (partner + 1 < (int)stub->parts->len && part_of(stub, partner + 1)->role == ROLE_COUNT) {
        stub->unit = number;
        return emit_text(file, "%s * %s", number, stub->names[partner + 1]);
    }
    return number;
}

static void use_part(Stub *stub, int position)
{
    const ApiParameter *part = part_of(stub, position);
    const char *name = stub->names[position];
    Source *body = stub->scope.body;
    bool is_sized = part->partner != API_NO_PARTNER && part->type.pointers == 1;
    if (part->role == ROLE_OUTPUT && is_sized && !stub->reads) {
        stub->asked = size_of_buffer(stub, position);
        stub->reads = true;
        if (part_of(stub, 0)->type.pointers)
            source_line(body, "return harness_deliver_line((char *)%s, %s);", name, stub->asked);
        else
            source_line(body, "size_t delivered = harness_deliver(%s, %s, %s);", name, stub->asked,
                        stub->manner);
        const ApiParameter *size = part_of(stub, part->partner);
        stub->reports = size->type.pointers && size->role == ROLE_LENGTH;
        if (stub->reports)
            source_line(body, "*%s = (%s)delivered;", stub->names[part->partner],
                        size->type.pointee);
    } else if (api_is_input(part) && is_sized) {
        stub->asked = size_of_buffer(stub, position);
        source_line(body, "harness_read(%s, %s);", name, stub->asked);
    } else if (part->role == ROLE_STRING && part->type.pointers == 1) {
        source_line(body, "harness_read_text(%s);", name);
    } else if (part->role == ROLE_RESULT && stub->reads && part->type.kind == KIND_INTEGER &&
               part->type.pointers == 1 && !part_of(stub, 0)->type.pointers) {
        source_line(body, "*%s = (%s)delivered;", name, part->type.pointee);
        stub->reports = true;
    } else if (part->role != ROLE_LENGTH) {
        source_line(body, "(void)%s;", name);
    }
}

/* Types seldom show what an answer means, so the input may choose the less likely meaning. */
static void write_answer(const Stub *stub)
{
    Emitter *file = &stub->writer->file;
    const ApiType *result = &part_of(stub, 0)->type;
    if (result->pointers || result->kind == KIND_VOID)
        return;
    int fine = result->kind == KIND_BOOL || stub->writer->repertoire->convention == SUCCESS_NONZERO;
    const char *count = stub->reads ? "delivered" : stub->asked;
    if (count && stub->unit)
        count = emit_text(file, "%s / (%s ? %s : 1)", count, stub->unit, stub->unit);
    const char *usual = fine ? "1" : "0";
    const char *other = fine ? "0" : "1";
    if (result->kind == KIND_ENUM) {
        usual = other = "0";
    } else if (stub->reads && !stub->reports) {
        usual = count;
        other = emit_text(file, "delivered == %s ? 0 : (size_t)-1", stub->asked);
        other = result->size > (int)sizeof(int) ? "0" : other;
    } else if (count && !stub->reports && result->size > (int)sizeof(int)) {
        usual = count;
        other = "0";
    }
    source_line(stub->scope.body, "return (%s)(%s %% 2 ? (%s) : %s);", result->spelling,
                stub->manner, other, usual);
}

const char *write_stub(Writer *writer, const ApiType *type, const char *wish)
{
    Emitter *file = &writer->file;
    g_autoptr(GString) purpose = g_string_new("stub");
    for (guint i = 0; i < type->parts->len; i++)
        g_string_append_printf(purpose, "|%s %u", (const char *)type->signature->pdata[i],
                               ((const ApiParameter *)type->parts->pdata[i])->role);
    const char *name = NULL;
    if (!claim(writer, emit_text(file, "%s", purpose->str), emit_text(file, "on_%s", wish), &name))
        return name;

    Stub stub = {writer, type->parts, .manner = emit_text(file, "%s_manner", name)};
    scope_open(&stub.scope, file);
    emit_name(file, &stub.scope, "delivered");
    g_autoptr(GString) list = g_string_new(type->parts->len > 1 ? "" : "void");
    for (int i = 1; i < (int)type->parts->len; i++) {
        const char *given = part_of(&stub, i)->name;
        stub.names[i] = emit_name(file, &stub.scope, *given ? given : "argument");
        g_string_append_printf(list, "%s%s", i > 1 ? ", " : "",
                               emit_declarator(file, type->signature->pdata[i], stub.names[i]));
    }
    for (int i = 1; i < (int)type->parts->len; i++)
        use_part(&stub, i);
    write_answer(&stub);
    source_line(file->support, "static uint32_t %s;", stub.manner);
    source_line(file->support, "static %s(%s)",
                emit_declarator(file, type->signature->pdata[0], name), list->str);
    source_block(file->support, stub.scope.body);
    source_gap(file->support);
    scope_clear(&stub.scope);
    return name;
}

const char *write_refill(Writer *writer, const ObjectType *type)
{
    Emitter *file = &writer->file;
    const char *record = type->record->name;
    const char *name = NULL;
    if (!claim(writer, emit_text(file, "refill %s", record),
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
    source_line(support, "stream->%s = (%s)bytes.size;\n}", in.length->name,
                in.length->type.spelling);
    source_line(support, "size_t capacity = harness_capacity();");
    source_line(support, "stream->%s = (%s)harness_room(capacity);", out.pointer->name,
                out.pointer->type.spelling);
    source_line(support, "stream->%s = (%s)capacity;", out.length->name, out.length->type.spelling);
    source_line(support, "return harness_span(stream->%s, capacity);\n}", out.pointer->name);
    source_gap(support);
    return name;
}
