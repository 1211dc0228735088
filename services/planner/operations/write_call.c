/* Writes an operation that calls a function: its objects, the call, and what becomes of its result.
 */
#include "planner/operations/writing.h"

#include "apimodel/expression.h"
#include "apimodel/name.h"

#include <string.h>

extern const char embedded_contained_in[];

static const char *pointer_to(Writing *writing, const ApiType *type)
{
    if (type->pointers)
        return type->spelling;
    return emit_text(&writing->writer->file, "%s%s *", type->is_const ? "const " : "",
                     type->spelling);
}

static void declare_object(Writing *writing, const char *pointer, const char *name,
                           const char *label, const Slot *slot)
{
    Writer *writer = writing->writer;
    const char *type = write_type(writer, slot->type);
    source_line(writing->scope.body, "%s = (%s)harness_object(\"%s\", %s, %s);",
                emit_declarator(&writer->file, pointer, name), pointer, label,
                type ? type : "HARNESS_NONE", write_traits(writer, slot->traits));
}

static void write_blank(Writing *writing, const ApiType *type, const char *name, const char *label,
                        const Slot *slot)
{
    Writer *writer = writing->writer;
    const char *pointer = pointer_to(writing, type);
    const char *declarator = emit_declarator(&writer->file, pointer, name);
    if (!slot->type) {
        source_line(writing->scope.body, "%s = &harness_lasting<%s>();", declarator, type->base);
        source_line(writing->after, "harness_walk(*%s, 0);", name);
        return;
    }
    source_line(writing->scope.body, "%s = (%s)harness_room(sizeof *%s);", declarator, pointer,
                name);
    const char *constant = write_type(writer, slot->type);
    const char *release = write_release(writer, slot->release, NULL);
    if (constant || slot->release.kind != RELEASE_NOTHING)
        source_line(writing->after, "harness_yield_filled(\"%s\", %s, sizeof *%s, %s, %s);", label,
                    name, name, constant ? constant : "HARNESS_NONE", release);
}

static void write_object(Writing *writing, const Operation *operation, int position)
{
    Emitter *file = &writing->writer->file;
    const ApiType *type = &api_parameter(operation->function, position)->type;
    const Slot *slot = &operation->slots[position];
    const char *label = call_label(operation->function, position);
    const char *name = emit_name(file, &writing->scope, label);
    if (slot->give == GIVE_BLANK)
        write_blank(writing, type, name, label, slot);
    else
        declare_object(writing, pointer_to(writing, type), name, label, slot);
    writing->values[position] = type->pointers ? name : emit_text(file, "*%s", name);
}

/* Objects come first, since making one may use the document, which the call then must not. */
static void write_arguments(Writing *writing, const Operation *operation)
{
    Emitter *file = &writing->writer->file;
    const ApiFunction *function = operation->function;
    if (function->form == FORM_METHOD) {
        writing->values[POSITION_RECEIVER] = emit_name(file, &writing->scope, "self");
        declare_object(
            writing,
            emit_text(file, "%s%s *", function->is_const ? "const " : "", function->receiver),
            writing->values[POSITION_RECEIVER], "this", &operation->slots[POSITION_RECEIVER]);
    }
    for (int i = 0; i < api_arity(function); i++) {
        if (operation->slots[i].give == GIVE_OBJECT && i != operation->context)
            write_object(writing, operation, i);
    }
    if (operation->context >= 0 && operation->slots[operation->context].give == GIVE_OBJECT)
        write_object(writing, operation, operation->context);
    for (int i = 0; i < api_arity(function); i++) {
        const char *spelling = api_parameter(function, i)->type.spelling;
        Give give = operation->slots[i].give;
        if (give == GIVE_BLANK)
            write_object(writing, operation, i);
        else if (give == GIVE_BY_ROLE && !operation->slots[i].sizer)
            write_value(writing, operation, i);
        else if (give == GIVE_NULL)
            writing->values[i] = *spelling ? emit_text(file, "(%s)0", spelling) : "NULL";
        else if (give == GIVE_PAST)
            writing->values[i] = emit_text(file, "%s ? %s + 1 : NULL", writing->values[i - 1],
                                           writing->values[i - 1]);
    }
    for (int i = 0; i < api_arity(function); i++) {
        if (operation->slots[i].give == GIVE_BY_ROLE && operation->slots[i].sizer)
            write_value(writing, operation, i);
    }
}

static const char *call_expression(Writing *writing, const Operation *operation)
{
    const ApiFunction *function = operation->function;
    g_autoptr(GString) text = g_string_new(NULL);
    if (function->form == FORM_METHOD)
        g_string_printf(text, "%s->%s(", writing->values[POSITION_RECEIVER],
                        name_unqualified(function->name));
    else
        g_string_printf(text, "%s(",
                        function->form == FORM_FUNCTION ? function->name : function->receiver);
    for (int i = 0; i < api_arity(function) && operation->slots[i].give != GIVE_NOTHING; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", writing->values[i]);
    return emit_text(&writing->writer->file, "%s)", text->str);
}

static bool gives_up_something(const Operation *operation)
{
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        if (operation->slots[i].traits & TRAIT_TAKEN_ON_SUCCESS ||
            operation->slots[i].give == GIVE_BLANK)
            return true;
    }
    return false;
}

static const char *success_of(Writing *writing, const Operation *operation, const char *result)
{
    const ApiFunction *function = operation->function;
    ApiSuccess success = function->success;
    if (success == SUCCESS_UNKNOWN &&
        (function->result.kind == KIND_BOOL || name_has(function->result.spelling, WORDS_BOOLEAN)))
        success = SUCCESS_NONZERO;
    if (success == SUCCESS_UNKNOWN && gives_up_something(operation))
        success = writing->writer->repertoire->convention;
    const char *test = success == SUCCESS_ZERO ? "==" : success == SUCCESS_NONZERO ? ">" : ">=";
    return emit_text(&writing->writer->file, "(long long)%s %s 0", result, test);
}

static bool reports_a_size(const ApiFunction *function)
{
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        if (parameter->role == ROLE_RESULT && name_has(parameter->name, WORDS_BYTE_LENGTH))
            return true;
    }
    return false;
}

/* Writes the call of a function that returns a struct or class, or a reference to one. */
static void write_record_call(Writing *writing, const Operation *operation, const char *call,
                              const char *result)
{
    Writer *writer = writing->writer;
    Source *body = writing->scope.body;
    const ApiType *type = &operation->function->result;
    const Slot *slot = &operation->slots[POSITION_RESULT];
    const char *constant = write_type(writer, slot->type);
    bool is_made = operation->function->form == FORM_CONSTRUCTOR;
    if (is_made ||
        (constant && writer->file.is_cpp && !type->is_reference && !slot->release.function)) {
        source_line(body, "auto *%s = new %s;", result,
                    is_made ? call : emit_text(&writer->file, "auto(%s)", call));
        source_line(writing->after, "harness_yield_value(\"result\", %s, %s, %s);", result,
                    constant ? constant : "HARNESS_NONE",
                    write_traits(writer, slot->traits & TRAIT_OWNED));
    } else if (!type->is_reference && (constant || slot->release.function)) {
        source_line(body, "%s %s = %s;", type->spelling, result, call);
        write_product(writing, "result",
                      emit_text(&writer->file, "memcpy(harness_room(sizeof %s), &%s, sizeof %s)",
                                result, result, result),
                      type, slot);
    } else if (writer->file.is_cpp) {
        source_line(body, "auto &&%s = %s;", result, call);
        if (constant)
            write_product(writing, "result", emit_text(&writer->file, "&%s", result), type, slot);
        else
            source_line(writing->after, "harness_walk(%s, 0);", result);
    } else {
        source_line(body, "(void)%s;", call);
    }
}

static bool returns_number(const ApiFunction *function)
{
    const ApiType *type = &function->result;
    return function->form != FORM_CONSTRUCTOR && !type->pointers &&
           (type->kind == KIND_INTEGER || type->kind == KIND_BOOL || type->kind == KIND_ENUM);
}

/* Returns the expression that says whether it succeeded. */
static const char *write_invocation(Writing *writing, const Operation *operation,
                                    const char *result)
{
    Emitter *file = &writing->writer->file;
    const ApiFunction *function = operation->function;
    const ApiType *type = &function->result;
    const char *call = call_expression(writing, operation);
    Source *body = writing->scope.body;
    if (function->form == FORM_CONSTRUCTOR || (type->kind == KIND_RECORD && !type->pointers)) {
        write_record_call(writing, operation, call, result);
    } else if (returns_number(function)) {
        source_line(body, "%s %s = %s;", type->spelling, result, call);
        source_line(body, "harness_answer((long long)%s);", result);
        return success_of(writing, operation, result);
    } else if (type->pointers == 1 && type->kind != KIND_FUNCTION && type->kind != KIND_OTHER) {
        Slot slot = operation->slots[POSITION_RESULT];
        /* What a function gives unasked may point into an earlier input. */
        bool is_leftover = function->form == FORM_FUNCTION && !api_arity(function);
        slot.traits |= reports_a_size(function) || is_leftover ? 0 : TRAIT_TERMINATED;
        slot.traits &= type->kind == KIND_CHAR ? ~0U : ~(unsigned)TRAIT_TERMINATED;
        source_line(body, "%s = %s;", emit_declarator(file, type->spelling, result), call);
        write_product(writing, "result", result, type, &slot);
        return emit_text(file, "%s != NULL", result);
    } else if (!type->pointers && api_is_text_class(type)) {
        source_line(body, "auto &&%s = %s;", result, call);
        source_line(writing->after, "harness_read_container(%s);", result);
    } else {
        source_line(body, "%s%s;", type->kind == KIND_VOID && !type->pointers ? "" : "(void)",
                    call);
    }
    return "true";
}

static void write_windows(Writing *writing, const Operation *operation)
{
    const ObjectType *type = operation_subject(operation);
    if (!type || !type->input.pointer || operation->subject == POSITION_RECEIVER ||
        !(operation->slots[operation->subject].traits & TRAIT_CHANGED) ||
        !api_parameter(operation->function, operation->subject)->type.pointers)
        return;
    const char *stream = writing->values[operation->subject];
    const char *room = emit_name(&writing->writer->file, &writing->scope, "room");
    source_line(writing->scope.body, "HarnessBytes %s = %s ? %s(%s, %s) : harness_span(NULL, 0);",
                room, stream, write_refill(writing->writer, type), stream,
                operation->traits & TRAIT_DOCUMENT ? "true" : "false");
    source_line(writing->after,
                "if (%s && %s->%s < %s.size)\n\tharness_read(%s.data, %s.size - %s->%s);", stream,
                stream, type->output.length->name, room, room, room, stream,
                type->output.length->name);
}

/* What the function asserts on entry is tested here, so that it is called only where that holds. */
static void write_guard(Writing *writing, const Operation *operation)
{
    G_STATIC_ASSERT(EXPRESSION_THIS == POSITION_RECEIVER);
    Emitter *file = &writing->writer->file;
    g_autofree char *guard =
        operation->guarded_as
            ? expression_guard(operation->guarded_as,
                               (ExpressionArguments){writing->values[operation->subject]})
            : expression_guard(operation->function, writing->values);
    if (guard && operation->guarded_as)
        source_line(writing->scope.body, "if (!harness_subject())\n\treturn;");
    if (!guard)
        return;
    file->includes = (int)file->api->includes->len;
    source_line(writing->scope.body, "if (!harness_has_arguments() || !(%s))\n\treturn;", guard);
}

static void write_jump_points(Writing *writing, const Operation *operation)
{
    static const char landed[] = "{\nharness_jumped();\nreturn;\n}";
    Emitter *file = &writing->writer->file;
    Source *body = writing->scope.body;
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        const Slot *slot = &operation->slots[i];
        if (slot->give != GIVE_OBJECT || !*slot->type->record->jump ||
            (i < POSITION_RECEIVER && !api_parameter(operation->function, i)->type.pointers))
            continue;
        ExpressionArguments address = {
            emit_text(file, "(%s *)%s", slot->type->record->name, writing->values[i])};
        g_autofree char *buffer = expression_expand(slot->type->record->jump, address);
        file->includes = (int)file->api->includes->len;
        if (buffer)
            source_line(body, "if (%s) {\nif (setjmp(%s)) %s\n}", writing->values[i], buffer,
                        landed);
    }
    if (writing->writer->stubs_leave)
        source_line(body, "if (setjmp(" STUB_LANDING ")) %s", landed);
}

void write_call(Writing *writing, const Operation *operation)
{
    Emitter *file = &writing->writer->file;
    const ApiFunction *function = operation->function;
    Source *body = writing->scope.body;
    const char *result = emit_name(file, &writing->scope, "result");
    file->includes = MAX(file->includes, function->include);
    writing->count =
        returns_number(function) && function->result.kind == KIND_INTEGER ? result : NULL;
    if (operation->needs_sandbox)
        source_line(body, "if (!%s())\n\treturn;",
                    emit_helper(file, "harness_is_contained", embedded_contained_in));
    write_arguments(writing, operation);
    write_windows(writing, operation);
    write_guard(writing, operation);
    source_line(body, "if (!harness_ready())\n\treturn;");
    write_jump_points(writing, operation);
    const char *success = write_invocation(writing, operation, result);
    source_line(body, "harness_returned(%s);", success);
    for (int i = 0; i < api_arity(function); i++) {
        if (operation->slots[i].points_elsewhere)
            source_line(writing->after, "harness_pin(%s%s);",
                        api_parameter(function, i)->type.pointers ? "" : "&", writing->values[i]);
    }
    const ObjectType *subject = operation_subject(operation);
    if (subject && subject->closer && operation->slots[operation->subject].traits & TRAIT_FEEDS)
        source_line(writing->after, "harness_opened(\"%s\");", subject->closer->name);
    if (operation->enables)
        source_line(writing->after, "harness_enabled();");
}
