#include "calls/stub.h"

#include "apimodel/expression.h"
#include "apimodel/name.h"

#define SOURCE "harness_source"

extern const char embedded_source_in[], embedded_seek_in[], embedded_landing_in[];

/* The position of the part that is set to a piece of the input or to its size, the result being the
 * other; 0 if the callback lends nothing. */
static int lending_part(const ApiType *type)
{
    for (guint i = 1; i < type->parts->len; i++) {
        const ApiType *result = &((const ApiParameter *)type->parts->pdata[0])->type;
        const ApiParameter *part = type->parts->pdata[i];
        ApiType pointee = part->type;
        pointee.pointers--;
        const ApiType *piece = result->pointers ? result : &pointee;
        const ApiType *size = result->pointers ? &pointee : result;
        if (api_is_memory(piece) && piece->is_const && size->kind == KIND_INTEGER &&
            !size->pointers && !size->is_const && size->size == sizeof(size_t))
            return (int)i;
    }
    return 0;
}

static bool has_sized(const ApiType *type, ApiRole role)
{
    for (guint i = 1; i < type->parts->len; i++) {
        const ApiParameter *part = type->parts->pdata[i];
        if (part->role == role && part->partner != API_NO_PARTNER)
            return true;
    }
    return false;
}

bool callback_reads(const ApiType *type)
{
    return has_sized(type, ROLE_OUTPUT) || lending_part(type);
}

bool callback_writes(const ApiType *type)
{
    return has_sized(type, ROLE_BYTES);
}

bool stub_may_leave(const Api *api)
{
    for (guint i = 0; i < api->records->len; i++) {
        if (*((const ApiRecord *)api->records->pdata[i])->jump)
            return true;
    }
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        for (int position = 0; position < api_arity(function); position++) {
            if (callback_duty(api_parameter(function, position)) == DUTY_LEAVE)
                return true;
        }
    }
    return false;
}

bool stub_has_left(const Emitter *file)
{
    return g_hash_table_contains(file->helpers, STUB_LANDING);
}

const char *stub_supply(Emitter *file, const char *data, const char *size)
{
    emit_helper(file, SOURCE, embedded_source_in);
    return emit_text(file, "harness_supply(%s, %s);", data, size);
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
        return lending_part(type) || (result->kind == KIND_CHAR && callback_reads(type));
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

static const char *manner_of(const Stub *stub)
{
    return stub->style.kind == STUB_IN_ENGINE ? emit_text(stub->file, "%s_manner", stub->name)
                                              : emit_text(stub->file, "%u", stub->style.manner);
}

static void need_source(const Stub *stub)
{
    if (stub->style.kind != STUB_IN_ENGINE)
        emit_helper(stub->file, SOURCE, embedded_source_in);
}

static const char *leaving(const Stub *stub)
{
    if (stub->style.kind != STUB_IN_ENGINE) {
        emit_need_header(stub->file, "setjmp.h");
        emit_helper(stub->file, STUB_LANDING, embedded_landing_in);
    }
    return "harness_leave();";
}

/* One that has no way to give a count must deliver all that it is asked for, or fail. */
static void deliver(const Stub *stub, const char *buffer)
{
    Source *body = stub->scope.body;
    const ApiType *result = &part_of(stub, 0)->type;
    bool counts = stub->reports || (result->kind != KIND_VOID && result->kind != KIND_BOOL);
    for (int i = 1; i < (int)stub->parts->len; i++)
        counts |= part_of(stub, i)->role == ROLE_RESULT;
    counts &= part_of(stub, 0)->success == SUCCESS_UNKNOWN;
    need_source(stub);
    if (result->pointers) {
        source_line(body, "return harness_deliver_line((char *)%s, %s);", buffer, stub->asked);
        return;
    }
    source_line(body, "size_t delivered = harness_deliver(%s, %s, %s);", buffer, stub->asked,
                counts ? manner_of(stub) : "0");
    if (!counts && result->kind == KIND_VOID)
        source_line(body, "if (delivered < %s)\n\t%s", stub->asked,
                    stub_may_leave(stub->file->api)
                        ? leaving(stub)
                        : emit_text(stub->file,
                                    "memset((char *)%s + delivered, 0, %s - delivered);", buffer,
                                    stub->asked));
}

static void lend(const Stub *stub, int position)
{
    Source *body = stub->scope.body;
    const ApiType *result = &part_of(stub, 0)->type;
    need_source(stub);
    source_line(body, "const void *piece = " SOURCE ".data;");
    source_line(body, "size_t delivered = harness_%s(size_t)-1, %s);",
                stub->style.duty == DUTY_PEEK ? "piece(" : "deliver(NULL, ", manner_of(stub));
    source_line(body, "*%s = (%s)%s;", stub->names[position], part_of(stub, position)->type.pointee,
                result->pointers ? "delivered" : "piece");
    source_line(body, "return (%s)%s;", result->spelling, result->pointers ? "piece" : "delivered");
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
        const ApiParameter *size = part_of(stub, part->partner);
        stub->reports = size->type.pointers && size->role == ROLE_LENGTH;
        deliver(stub, name);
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
    } else if (part->type.kind == KIND_RECORD && part->type.pointers == 2 &&
               name_has(part->name, WORDS_OUTPUT)) {
        /* The library would go on with whatever its variable held. */
        source_line(body, "if (%s)\n\t*%s = NULL;", name, name);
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
    ApiSuccess success = part_of(stub, 0)->success;
    const char *count = stub->reads ? "delivered" : stub->asked;
    if (count && stub->unit)
        count = emit_text(file, "%s / (%s ? %s : 1)", count, stub->unit, stub->unit);
    const char *usual = fine ? "1" : "0";
    const char *other = fine ? "0" : "1";
    if (result->kind == KIND_ENUM) {
        usual = other = "0";
    } else if (stub->reads && !stub->reports && result->kind == KIND_BOOL) {
        usual = other = emit_text(file, "delivered == %s", stub->asked);
    } else if (stub->reads && !stub->reports && success != SUCCESS_UNKNOWN) {
        usual = other =
            emit_text(file,
                      success == SUCCESS_ZERO ? "delivered == %s ? 0 : -1"
                                              : "delivered == %s ? 1 : delivered ? -1 : 0",
                      stub->asked);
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

/* The position of its first or second number, or 0. */
static int number_at(const GPtrArray *parts, int which)
{
    for (guint i = 1; i < parts->len; i++) {
        const ApiType *type = &((const ApiParameter *)parts->pdata[i])->type;
        bool is_number = type->kind == KIND_INTEGER || type->kind == KIND_ENUM;
        if (is_number && !type->pointers && !type->is_reference && which-- == 0)
            return (int)i;
    }
    return 0;
}

/* The callbacks that stand beside a reader are named after stdio's functions. */
static StubDuty duty_by_name(const ApiType *type, const char *name)
{
    const ApiType *result = &((const ApiParameter *)type->parts->pdata[0])->type;
    bool has_number = number_at(type->parts, 0);
    if (result->pointers || callback_reads(type) || callback_writes(type))
        return DUTY_NONE;
    if (has_number)
        return name_has(name, WORDS_SEEK) ? DUTY_SEEK : DUTY_NONE;
    if (result->kind != KIND_INTEGER && result->kind != KIND_BOOL)
        return DUTY_NONE;
    return name_has(name, WORDS_TELL)  ? DUTY_TELL
           : name_has(name, WORDS_EOF) ? DUTY_END
                                       : DUTY_NONE;
}

/* As lseek if its result has room for a place, and otherwise as fseek or with a truth value. */
static void seek(const Stub *stub)
{
    const ApiType *result = &part_of(stub, 0)->type;
    int origin = number_at(stub->parts, 1);
    need_source(stub);
    emit_helper(stub->file, "harness_seek", embedded_seek_in);
    const char *moved =
        emit_text(stub->file, "harness_seek((long long)%s, (int)%s)",
                  stub->names[number_at(stub->parts, 0)], origin ? stub->names[origin] : "0");
    if (result->kind == KIND_VOID)
        source_line(stub->scope.body, "%s;", moved);
    else if (result->kind == KIND_BOOL || name_has(result->spelling, WORDS_BOOLEAN))
        source_line(stub->scope.body, "return %s >= 0;", moved);
    else if (result->size > (int)sizeof(int))
        source_line(stub->scope.body, "return (%s)%s;", result->spelling, moved);
    else
        source_line(stub->scope.body, "return (%s)(%s %s);", result->spelling, moved,
                    result->kind == KIND_ENUM ? "< 0" : "< 0 ? -1 : 0");
}

static void write_body(Stub *stub, const ApiType *type)
{
    Source *body = stub->scope.body;
    StubDuty duty = stub->style.duty;
    const ApiType *result = &part_of(stub, 0)->type;
    if (lending_part(type)) {
        lend(stub, lending_part(type));
    } else if (duty == DUTY_COUNT || duty == DUTY_TELL || duty == DUTY_END) {
        need_source(stub);
        source_line(body, "return (%s)(" SOURCE ".%s);", result->spelling,
                    duty == DUTY_TELL  ? "place"
                    : duty == DUTY_END ? "size == 0"
                                       : "size");
    } else if (duty == DUTY_SEEK) {
        seek(stub);
    } else if (duty == DUTY_SKIP) {
        need_source(stub);
        source_line(body, "%sharness_deliver(NULL, (size_t)%s, 0)%s;",
                    result->kind == KIND_VOID ? "" : "return ", stub->names[1],
                    result->kind == KIND_BOOL
                        ? emit_text(stub->file, " == (size_t)%s", stub->names[1])
                        : "");
    } else {
        for (int i = 1; i < (int)type->parts->len; i++)
            use_part(stub, i);
        if (duty == DUTY_LEAVE)
            source_line(body, "%s", leaving(stub));
        write_answer(stub);
    }
}

/* Names the parts, and gives the text between the parentheses. */
static const char *open_stub(Stub *stub, const ApiType *type)
{
    Emitter *file = stub->file;
    scope_open(&stub->scope, file);
    emit_name(file, &stub->scope, "delivered");
    emit_name(file, &stub->scope, "piece");
    g_autoptr(GString) list = g_string_new(type->parts->len > 1 ? "" : "void");
    for (int i = 1; i < (int)type->parts->len; i++) {
        const char *given = part_of(stub, i)->name;
        stub->names[i] = emit_name(file, &stub->scope, *given ? given : "argument");
        g_string_append_printf(list, "%s%s", i > 1 ? ", " : "",
                               emit_declarator(file, type->signature->pdata[i], stub->names[i]));
    }
    return emit_text(file, "%s", list->str);
}

static const char *close_stub(Stub *stub, const ApiType *type, const char *list)
{
    Emitter *file = stub->file;
    source_line(file->support, "static %s(%s)",
                emit_declarator(file, type->signature->pdata[0], stub->name), list);
    source_block(file->support, stub->scope.body);
    source_gap(file->support);
    scope_clear(&stub->scope);
    return stub->name;
}

const char *stub_write(Emitter *file, const ApiType *type, const char *wish, StubStyle style)
{
    g_autoptr(GString) purpose = g_string_new(NULL);
    style.duty = style.duty ? style.duty : duty_by_name(type, wish);
    g_string_printf(purpose, "stub %u %u %u", style.manner, style.duty,
                    ((const ApiParameter *)type->parts->pdata[0])->success);
    for (guint i = 0; i < type->parts->len; i++)
        g_string_append_printf(purpose, "|%s %u", (const char *)type->signature->pdata[i],
                               ((const ApiParameter *)type->parts->pdata[i])->role);
    Stub stub = {file, style, type->parts};
    if (!emit_claim(file, purpose->str, emit_text(file, "on_%s", wish), &stub.name))
        return stub.name;

    if (style.kind == STUB_PRINTING)
        emit_need_header(file, "stdio.h");
    const char *list = open_stub(&stub, type);
    if (style.kind == STUB_IN_ENGINE) {
        source_line(file->support, "static uint32_t %s_manner;", stub.name);
        source_line(stub.scope.body, "harness_trace_callback(__func__);");
    }
    write_body(&stub, type);
    return close_stub(&stub, type, list);
}

const char *stub_write_delegate(Emitter *file, const ApiType *type, const ApiFunction *function)
{
    Stub stub = {file, .parts = type->parts};
    if (!emit_claim(file, emit_text(file, "delegate %s", function->prototype),
                    emit_text(file, "to_%s", name_unqualified(function->name)), &stub.name))
        return stub.name;
    file->includes = MAX(file->includes, function->include);
    const char *list = open_stub(&stub, type);
    ExpressionArguments arguments = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < api_arity(function); i++) {
        arguments[i] = part_of(&stub, i + 1)->role == ROLE_CONTEXT
                           ? emit_text(file, "(%s)%s", api_parameter(function, i)->type.spelling,
                                       stub.names[i + 1])
                           : stub.names[i + 1];
        g_string_append_printf(text, "%s%s", i ? ", " : "", arguments[i]);
    }
    bool is_void = function->result.kind == KIND_VOID && !function->result.pointers;
    g_autofree char *guard = expression_guard(function, arguments);
    if (guard)
        source_line(stub.scope.body, "if (!(%s))\n\treturn%s;", guard,
                    is_void ? "" : emit_text(file, " (%s)0", function->result.spelling));
    source_line(stub.scope.body, "%s%s(%s);", is_void ? "" : "return ", function->name, text->str);
    return close_stub(&stub, type, list);
}
