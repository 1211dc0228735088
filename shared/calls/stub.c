#include "calls/stub.h"

bool callback_reads(const ApiType *type)
{
    for (guint i = 1; i < type->parts->len; i++) {
        const ApiParameter *part = type->parts->pdata[i];
        if (part->role == ROLE_OUTPUT && part->partner != API_NO_PARTNER)
            return true;
    }
    return false;
}

bool callback_is_possible(const ApiType *type)
{
    if (!type->signature->len || type->parts->len != type->signature->len)
        return false;
    for (guint i = 1; i < type->parts->len; i++) {
        if (((const ApiParameter *)type->parts->pdata[i])->type.kind == KIND_ARGUMENTS)
            return false;
    }
    const ApiType *result = &((const ApiParameter *)type->parts->pdata[0])->type;
    if (result->pointers)
        return result->kind == KIND_CHAR && callback_reads(type);
    return !result->is_reference && result->kind != KIND_OTHER && result->kind < KIND_RECORD;
}

typedef struct {
    Emitter *file;
    StubStyle style;
    const GPtrArray *parts;
    Scope scope;
    const char *name;
    const char *names[API_MAX_PARAMETERS + 2];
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
    Emitter *file = stub->file;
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

static void deliver_in_engine(const Stub *stub, const char *buffer, bool is_line)
{
    if (is_line)
        source_line(stub->scope.body, "return harness_deliver_line((char *)%s, %s);", buffer,
                    stub->asked);
    else
        source_line(stub->scope.body, "size_t delivered = harness_deliver(%s, %s, %s_manner);",
                    buffer, stub->asked, stub->name);
}

/* In the pieces in which the engine's harness_deliver gives them. */
static void deliver_alone(const Stub *stub, const char *buffer, bool is_line)
{
    Emitter *file = stub->file;
    Source *body = stub->scope.body;
    size_t size = 0;
    const void *bytes = stub->style.bytes ? g_bytes_get_data(stub->style.bytes, &size) : "";
    guint32 manner = stub->style.manner;
    const char *asked = manner & 2 && !is_line
                            ? emit_text(file, "(%s < %u ? %s : %u)", stub->asked,
                                        1 + manner / 4 % 16, stub->asked, 1 + manner / 4 % 16)
                            : stub->asked;
    emit_need_header(file, "stdio.h");
    if (stub->style.is_open) {
        source_line(file->support, "static FILE *%s_source;", stub->name);
        source_line(body, "FILE *source = %s_source;", stub->name);
    } else {
        source_line(body, "static FILE *source;\nif (!source && (source = tmpfile())) {");
        source_line(body, "fwrite(%s, 1, %zu, source);\nrewind(source);\n}",
                    emit_literal(file, bytes, size), size);
    }
    if (is_line)
        source_line(body, "return fgets((char *)%s, (int)%s, source);", buffer, asked);
    else
        source_line(body, "size_t delivered = fread(%s, 1, %s, source);", buffer, asked);
}

static void use_part(Stub *stub, int position)
{
    const ApiParameter *part = part_of(stub, position);
    const char *name = stub->names[position];
    Source *body = stub->scope.body;
    StubKind kind = stub->style.kind;
    bool is_sized = part->partner != API_NO_PARTNER && part->type.pointers == 1;
    if (part->role == ROLE_OUTPUT && is_sized && !stub->reads) {
        stub->asked = size_of_buffer(stub, position);
        stub->reads = true;
        (kind == STUB_IN_ENGINE ? deliver_in_engine
                                : deliver_alone)(stub, name, part_of(stub, 0)->type.pointers);
        const ApiParameter *size = part_of(stub, part->partner);
        stub->reports = size->type.pointers && size->role == ROLE_LENGTH;
        if (stub->reports)
            source_line(body, "*%s = (%s)delivered;", stub->names[part->partner],
                        size->type.pointee);
    } else if (api_is_input(part) && is_sized) {
        stub->asked = size_of_buffer(stub, position);
        if (kind != STUB_ALONE)
            source_line(body,
                        kind == STUB_IN_ENGINE ? "harness_read(%s, %s);"
                                               : "fwrite(%s, 1, %s, stdout);",
                        name, stub->asked);
    } else if (part->role == ROLE_STRING && part->type.pointers == 1 && kind == STUB_IN_ENGINE) {
        source_line(body, "harness_read_text(%s);", name);
    } else if (part->role == ROLE_STRING && part->type.pointers == 1 && kind == STUB_PRINTING) {
        source_line(body, "if (%s)\n\tputs((const char *)%s);", name, name);
    } else if (part->role == ROLE_RESULT && stub->reads && part->type.kind == KIND_INTEGER &&
               part->type.pointers == 1 && !part_of(stub, 0)->type.pointers) {
        source_line(body, "*%s = (%s)delivered;", name, part->type.pointee);
        stub->reports = true;
    } else if (part->role != ROLE_LENGTH && kind == STUB_IN_ENGINE) {
        source_line(body, "(void)%s;", name);
    }
}

/* Types seldom show what an answer means, so the input may choose the less likely meaning. */
static void write_answer(const Stub *stub)
{
    Emitter *file = stub->file;
    const ApiType *result = &part_of(stub, 0)->type;
    if (result->pointers || result->kind == KIND_VOID)
        return;
    int fine = result->kind == KIND_BOOL || api_convention(file->api) == SUCCESS_NONZERO;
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
    const char *answer =
        stub->style.kind == STUB_IN_ENGINE
            ? emit_text(file, "%s_manner %% 2 ? (%s) : %s", stub->name, other, usual)
        : stub->style.manner % 2 ? other
                                 : usual;
    source_line(stub->scope.body, "return (%s)(%s);", result->spelling, answer);
}

const char *stub_write(Emitter *file, const ApiType *type, const char *wish, StubStyle style)
{
    g_autoptr(GString) purpose = g_string_new(NULL);
    g_string_printf(purpose, "stub %u %d %p", style.manner, style.is_open, (void *)style.bytes);
    for (guint i = 0; i < type->parts->len; i++)
        g_string_append_printf(purpose, "|%s %u", (const char *)type->signature->pdata[i],
                               ((const ApiParameter *)type->parts->pdata[i])->role);
    Stub stub = {file, style, type->parts};
    if (!emit_claim(file, purpose->str, emit_text(file, "on_%s", wish), &stub.name))
        return stub.name;

    if (style.kind == STUB_PRINTING)
        emit_need_header(file, "stdio.h");
    scope_open(&stub.scope, file);
    emit_name(file, &stub.scope, "delivered");
    emit_name(file, &stub.scope, "source");
    g_autoptr(GString) list = g_string_new(type->parts->len > 1 ? "" : "void");
    for (int i = 1; i < (int)type->parts->len; i++) {
        const char *given = part_of(&stub, i)->name;
        stub.names[i] = emit_name(file, &stub.scope, *given ? given : "argument");
        g_string_append_printf(list, "%s%s", i > 1 ? ", " : "",
                               emit_declarator(file, type->signature->pdata[i], stub.names[i]));
    }
    if (style.kind == STUB_IN_ENGINE) {
        source_line(file->support, "static uint32_t %s_manner;", stub.name);
        source_line(stub.scope.body, "harness_trace_callback(__func__);");
    }
    for (int i = 1; i < (int)type->parts->len; i++)
        use_part(&stub, i);
    write_answer(&stub);
    source_line(file->support, "static %s(%s)",
                emit_declarator(file, type->signature->pdata[0], stub.name), list->str);
    source_block(file->support, stub.scope.body);
    source_gap(file->support);
    scope_clear(&stub.scope);
    return stub.name;
}
