#include "calls/printer.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "calls/subclass.h"

#include <string.h>

/* The harness says with this label that it has iterated, and which element it has kept. */
#define LABEL_WALK "walk"
#define LABEL_ELEMENT "element"
#define LABEL_INDEX "index"
#define MAX_ROUNDS 1000

extern const char embedded_is_true_in[];

const Variable *printer_variable(Printer *printer, gint64 object)
{
    const Variable *variable = g_hash_table_lookup(printer->variables, &object);
    printer->has_gap |= !variable;
    return variable;
}

void printer_declare(Printer *printer, const Product *product, Variable variable)
{
    if (product)
        g_hash_table_insert(printer->variables, (void *)&product->id,
                            g_memdup2(&variable, sizeof variable));
}

const char *printer_with_pointers(const Printer *printer, const Variable *variable, int pointers)
{
    const char *sign = pointers > variable->pointers   ? "&"
                       : pointers < variable->pointers ? "*"
                                                       : "";
    return emit_text(printer->file, "%s%s", sign, variable->name);
}

const char *printer_member_of(const Printer *printer, const Variable *variable)
{
    return emit_text(printer->file, "%s%s", variable->name, variable->pointers ? "->" : ".");
}

/* Whether a later call is given the object, or in one that `takes` it over or deletes it. */
static bool is_used(const Calls *calls, const Product *product, bool takes)
{
    for (guint i = 0; product && i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        if (call->object == product->id && call->act != ACT_IF_CHOICE &&
            (!takes || g_str_equal(call->detail, "delete")))
            return true;
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            if (value->form == VALUE_OBJECT && value->number == product->id &&
                (!takes || value->marks & MARK_TAKEN))
                return true;
        }
    }
    return false;
}

/* After the last word of its type: a `Conf *` or a `struct tiny_conf_t *` is `conf`. */
static const char *name_for(const Printer *printer, const char *record)
{
    g_autofree char *word = text_capture(
        name_unqualified(record),
        "\\A[^<]*?([A-Za-z][a-z]{2,}|[A-Z]{3,})(?:_[ts]|_struct|_def|_?[Ii]mpl)*(?:<|\\z)");
    g_autofree char *wish = g_ascii_strdown(word ? word : LABEL_RESULT, -1);
    return emit_name(printer->file, printer->scope, wish);
}

static void print_walk(Printer *printer, const Call *call, const char *range)
{
    Source *body = printer->scope->body;
    const Value *walk = call_value(call, LABEL_WALK);
    const Product *element = call_product(call, LABEL_ELEMENT);
    if (walk && is_used(printer->calls, element, false)) {
        const char *place = emit_name(printer->file, printer->scope, "place");
        Variable variable = {emit_name(printer->file, printer->scope, LABEL_ELEMENT), 1, false,
                             element->type};
        source_line(body, "auto %s = (%s).begin();", place, range);
        if (walk->number)
            source_line(body, "for (int i = 0; i < %d; i++)\n\t++%s;", (int)walk->number, place);
        source_line(body, "auto *%s = new auto(*%s);", variable.name, place);
        printer_declare(printer, element, variable);
    } else if (walk && !call->has_returned) {
        source_line(body, "for (auto &&element : %s)\n\t(void)element;", range);
    }
}

static const char *callee_of(Printer *printer, const Call *call)
{
    const ApiFunction *function = call->function;
    if (function->form != FORM_METHOD)
        return function->form == FORM_FUNCTION ? function->name : function->receiver;
    const Value *receiver = call_value(call, LABEL_RECEIVER);
    const Variable *object = printer_variable(printer, receiver ? receiver->number : NO_OBJECT);
    return emit_text(printer->file, "%s%s", object ? printer_member_of(printer, object) : "",
                     name_unqualified(function->name));
}

/* Declares the variable that takes the call's result. */
static const char *print_result(Printer *printer, const Call *call, const char *callee,
                                const char *arguments)
{
    Source *body = printer->scope->body;
    const ApiFunction *function = call->function;
    const ApiType *type = &function->result;
    const Product *product = call_product(call, LABEL_RESULT);
    bool is_made = function->form == FORM_CONSTRUCTOR;
    const char *record = is_made ? function->receiver : type->base;
    Variable variable = {name_for(printer, is_made || type->kind == KIND_RECORD ? record : ""),
                         is_made ? 0 : type->pointers, !is_made && type->is_const, record};
    bool is_class_value =
        printer->file->is_cpp && !variable.pointers && (is_made || !type->is_reference);
    if (is_class_value && is_used(printer->calls, product, true)) {
        variable.pointers = 1;
        source_line(body, is_made ? "auto *%s = new %s(%s);" : "auto *%s = new auto(%s(%s));",
                    variable.name, callee, arguments);
    } else if (is_made) {
        source_line(body, *arguments ? "%s %s(%s);" : "%s %s{%s};", callee, variable.name,
                    arguments);
    } else if (printer->file->is_cpp && !variable.pointers) {
        source_line(body, "auto &&%s = %s(%s);", variable.name, callee, arguments);
    } else {
        source_line(body, "%s = %s(%s);",
                    emit_declarator(printer->file, type->spelling, variable.name), callee,
                    arguments);
    }
    printer_declare(printer, product, variable);
    return variable.name;
}

/* What follows the call in a test of whether it has gone as planned, or of whether it has not. */
static const char *comparison_for(const Printer *printer, const Call *call, bool wants_success)
{
    const ApiType *type = &call->function->result;
    gint64 number = call->has_result && type->kind != KIND_BOOL ? call->result : 0;
    bool is_equal =
        call->has_result ? number == call->result : call->function->success == SUCCESS_ZERO;
    const ApiEnum *enumeration = api_enum(printer->file->api, type->base);
    const char *value = emit_text(printer->file, "%" G_GINT64_FORMAT, number);
    if (type->kind == KIND_ENUM && printer->file->is_cpp)
        value = emit_text(printer->file, "(%s)%s", type->spelling, value);
    for (guint i = enumeration ? enumeration->constants->len : 0; i-- > 0;) {
        const ApiConstant *constant = enumeration->constants->pdata[i];
        value = constant->value == number ? constant->name : value;
    }
    return emit_text(printer->file, "%s %s", is_equal == wants_success ? "==" : "!=", value);
}

static void open_if(Printer *printer, const char *condition)
{
    source_line(printer->scope->body, "if (%s) {", condition);
    source_defer(printer->scope->body, "}");
}

static void print_guard(Printer *printer, const Call *call)
{
    const Value *receiver = call_value(call, LABEL_RECEIVER);
    const Variable *object = receiver ? printer_variable(printer, receiver->number) : NULL;
    printer->arguments[EXPRESSION_THIS] = object ? printer_with_pointers(printer, object, 1) : NULL;
    g_autofree char *guard = expression_guard(call->function, printer->arguments);
    if (!guard)
        return;
    printer->file->includes = (int)printer->file->api->includes->len;
    open_if(printer, guard);
}

/* A jump point serves later calls too, until its block ends or there is more to release. */
static void forget_jump_points(Printer *printer)
{
    printer->jumper = NULL;
    printer->has_landing = false;
}

/* Opens blocks, out of which the library or a stub may jump. */
static void print_jump_points(Printer *printer, const Call *call)
{
    Emitter *file = printer->file;
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        const Variable *object =
            value->form == VALUE_OBJECT ? printer_variable(printer, value->number) : NULL;
        const ApiRecord *record = object ? api_record(file->api, object->record) : NULL;
        if (!record || !*record->jump)
            continue;
        ExpressionArguments address = {printer_with_pointers(printer, object, 1)};
        if (object->is_const)
            address[0] = emit_text(file, "(%s *)%s", record->name, address[0]);
        g_autofree char *buffer = expression_expand(record->jump, address);
        emit_need_header(file, "setjmp.h");
        file->includes = (int)file->api->includes->len;
        if (buffer && printer->jumper != object)
            open_if(printer, emit_text(file, "setjmp(%s) == 0", buffer));
        printer->jumper = object;
        break;
    }
    if (stub_has_left(file) && !printer->has_landing)
        open_if(printer, "setjmp(" STUB_LANDING ") == 0");
    printer->has_landing = stub_has_left(file);
}

static bool keeps_output(const Calls *calls)
{
    for (guint i = 0; i < calls->calls->len; i++) {
        if (calls_at(calls, i)->has_output)
            return true;
    }
    return false;
}

static void print_call(Printer *printer, const Call *call)
{
    Emitter *file = printer->file;
    Source *body = printer->scope->body;
    const ApiFunction *function = call->function;
    file->includes = MAX(file->includes, function->include);
    if (call->loops) {
        const char *round = emit_name(file, printer->scope, "rounds");
        source_line(body, "for (int %s = 0; %s < %d; %s++) {", round, round, MAX_ROUNDS, round);
        source_defer(body, "}");
    }
    const char *range = NULL;
    guint deferred = source_mark(body);
    const char *callee = callee_of(printer, call);
    const char *arguments = arguments_list(printer, call, &range);
    gint64 subject = call_subject(call);
    const Variable *object = subject == NO_OBJECT ? NULL : printer_variable(printer, subject);
    if (object)
        arguments_set_fields(printer, call, object);

    guint mark = source_mark(body);
    if (mark != deferred || !printer->calls->is_plan)
        forget_jump_points(printer);
    if (printer->calls->is_plan)
        print_guard(printer, call);
    if (printer->calls->is_plan || call->has_jumped)
        print_jump_points(printer, call);
    if (call->has_jumped) {
        source_line(body, "%s(%s);", callee, arguments);
        source_unwind(body, mark);
        return;
    }
    if (call->has_thrown) {
        source_line(body, "try { %s(%s); } catch (...) {}", callee, arguments);
        return;
    }
    /* Each call has its own handler, so that what was made before it is released all the same. */
    if (file->is_cpp && printer->calls->is_plan &&
        (printer->is_harness || printer->calls->has_ended)) {
        source_line(body, "try {");
        source_defer(body, "} catch (...) {%s}",
                     keeps_output(printer->calls) ? ""
                                                  : "\n/* Throwing is a way to refuse input. */\n");
    }
    bool walks_result = call_value(call, LABEL_WALK) && !range;
    const char *result = NULL;
    bool tells_output =
        call->has_output && (function->result.pointers || function->result.kind != KIND_VOID);
    if (call->needs_success && function->result.kind == KIND_RECORD && file->is_cpp) {
        open_if(printer, emit_text(file, "%s(%s(%s), 0)",
                                   emit_helper(file, "harness_is_true", embedded_is_true_in),
                                   callee, arguments));
    } else if (call->needs_success && call->loops) {
        source_line(body, "if (%s(%s) %s)\n\tbreak;", callee, arguments,
                    comparison_for(printer, call, false));
    } else if (call->needs_success) {
        source_line(body, "if (%s(%s) %s) {", callee, arguments,
                    comparison_for(printer, call, true));
        source_defer(body, "}");
    } else if (walks_result || tells_output ||
               is_used(printer->calls, call_product(call, LABEL_RESULT), false) ||
               (function->form == FORM_CONSTRUCTOR && !printer->is_harness)) {
        result = print_result(printer, call, callee, arguments);
        range = range ? range : result;
    } else {
        bool is_dropped = function->form == FORM_CONSTRUCTOR || function->result.pointers ||
                          function->result.kind != KIND_VOID;
        source_line(body, "%s%s(%s);", is_dropped && printer->is_harness ? "(void)" : "", callee,
                    arguments);
    }
    if (call->has_output)
        output_print_keeping(printer, call, result);
    print_walk(printer, call, range);
}

static void print_make(Printer *printer, const Call *call)
{
    Emitter *file = printer->file;
    Source *body = printer->scope->body;
    const ApiRecord *record = api_record(file->api, call->detail);
    const Product *product = call_product(call, LABEL_RESULT);
    printer->has_gap |= !record;
    if (!record)
        return;
    file->includes = (int)file->api->includes->len;
    Variable variable = {name_for(printer, record->name), is_used(printer->calls, product, true),
                         false, record->name};
    const char *class =
        subclass_is_possible(record) ? arguments_subclass(printer, call, record) : record->name;
    if (!variable.pointers)
        source_line(body, "%s %s%s;", class, variable.name, file->is_cpp ? "{}" : " = {0}");
    else if (record->is_class)
        source_line(body, "auto *%s = new %s();", variable.name, class);
    else
        source_line(body, "%s *%s = (%s *)calloc(1, sizeof *%s);", record->name, variable.name,
                    record->name, variable.name);
    printer_declare(printer, product, variable);
    arguments_set_fields(printer, call, &variable);
}

static void print_field(Printer *printer, const Call *call)
{
    const Variable *object = printer_variable(printer, call_subject(call));
    const ApiField *field = object ? printer_field(printer, object->record, call->detail) : NULL;
    printer->has_gap |= !field;
    if (!field)
        return;
    const ApiType *type = &field->type;
    const Value *index = call_value(call, LABEL_INDEX);
    Variable variable = {emit_name(printer->file, printer->scope, field->name), 1, type->is_const,
                         type->base};
    printer->file->includes = (int)printer->file->api->includes->len;
    source_line(
        printer->scope->body, "%s = %s%s%s;",
        emit_declarator(printer->file, index ? type->pointee : type->spelling, variable.name),
        printer_member_of(printer, object), field->name,
        index ? emit_text(printer->file, "[%d]", (int)index->number) : "");
    printer_declare(printer, call_product(call, LABEL_RESULT), variable);
}

/* Besides the object, a releaser may take the one that it was made from, and null for any other. */
static const char *release_arguments(Printer *printer, const Call *call, const Variable *object)
{
    const ApiFunction *function = call->function;
    int own = MAX(api_find_record(function, object->record), 0);
    const Call *maker = own ? calls_maker(printer->calls, call->object, NULL) : NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < api_arity(function); i++) {
        const ApiType *wanted = &api_parameter(function, i)->type;
        const Variable *given = i == own          ? object
                                : i == 0 && maker ? printer_variable(printer, call_subject(maker))
                                                  : NULL;
        g_string_append(list, i ? ", " : "");
        if (given && given->is_const && !wanted->is_const && wanted->pointers)
            g_string_append_printf(list, "(%s)", wanted->spelling);
        g_string_append(list,
                        given ? printer_with_pointers(printer, given, wanted->pointers) : "NULL");
    }
    return emit_text(printer->file, "%s", list->str);
}

static void print_release(Printer *printer, const Call *call)
{
    Source *body = printer->scope->body;
    const Variable *object = g_hash_table_lookup(printer->variables, &call->object);
    const ApiFunction *function = call->function;
    if (!object) { /* a copy of a handle, which nothing has used */
        printer->has_gap |= function != NULL;
    } else if (function) {
        printer->file->includes = MAX(printer->file->includes, function->include);
        source_line(body, "%s(%s);", function->name, release_arguments(printer, call, object));
    } else if (!object->pointers) {
        return; /* the harness had it on the heap, and the program has it on the stack */
    } else if (g_str_equal(call->detail, "delete")) {
        source_line(body, "delete %s;", object->name);
    } else {
        source_line(body, "free(%s%s);", object->is_const ? "(void *)" : "", object->name);
    }
}

static void print_condition(Printer *printer, const Call *call)
{
    Source *body = printer->scope->body;
    const Variable *object =
        call->act == ACT_IF_OBJECT ? printer_variable(printer, call->object) : NULL;
    const Call *maker = object ? calls_maker(printer->calls, call->object, NULL) : NULL;
    if (maker && maker->loops && !maker->needs_success && call_product(maker, LABEL_RESULT) &&
        call_product(maker, LABEL_RESULT)->id == call->object) {
        source_line(body, "if (!%s)\n\tbreak;", object->name);
        return;
    }
    if (object)
        source_line(body, "if (%s) {", object->name);
    else if (call->choice.kind)
        source_line(body, "if (%s == %d) {", printer_choice(printer, call->choice),
                    (int)call->object);
    else
        return;
    source_defer(body, "}");
}

static void print_one(Printer *printer, const Call *call)
{
    const Variable *object = NULL;
    switch (call->act) {
    case ACT_CALL:
        printer->has_gap |= !call->function;
        if (call->function)
            print_call(printer, call);
        break;
    case ACT_MAKE:
        print_make(printer, call);
        break;
    case ACT_FIELD:
        print_field(printer, call);
        break;
    case ACT_WALK:
        if ((object = printer_variable(printer, call_subject(call))))
            print_walk(printer, call, printer_with_pointers(printer, object, 0));
        break;
    case ACT_RELEASE:
        print_release(printer, call);
        break;
    default:
        print_condition(printer, call);
    }
}

static bool print_body(const Calls *calls, ProgramStyle style, bool is_harness, Scope *scope)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GHashTable) buffers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(guint));
    Printer printer = {calls, style, scope->file, scope, variables, buffers, is_harness};
    arguments_declare_bytes(&printer);
    if (style.opening)
        source_line(scope->body, "%s", style.opening);
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        guint mark = source_mark(scope->body);
        if (call->act == ACT_END || (i && calls_at(calls, i - 1)->products->len))
            forget_jump_points(&printer);
        if (call->act == ACT_END && blocks->len) {
            source_unwind(scope->body, g_array_index(blocks, guint, blocks->len - 1));
            g_array_set_size(blocks, blocks->len - 1);
        } else if (call->act != ACT_END) {
            print_one(&printer, call);
            if (calls->is_plan && call->act != ACT_RELEASE)
                g_array_append_val(blocks, mark);
        }
    }
    source_unwind(scope->body, 0);
    return !printer.has_gap;
}

bool calls_print_open(const Calls *plan, Scope *scope)
{
    return print_body(plan, (ProgramStyle){0}, true, scope);
}

/* The harness has read nothing into an object, for the sake of a later step. */
static bool is_idle(const Calls *calls, guint position)
{
    const Call *call = calls_at(calls, position);
    bool has_input = false;
    for (guint i = 0; i < call->values->len; i++) {
        GBytes *bytes = call_value_at(call, i)->bytes;
        if (bytes && g_bytes_get_size(bytes))
            return false;
        has_input |= bytes != NULL;
    }
    return has_input && call->act == ACT_CALL && !call->is_step && call->has_returned &&
           !call->products->len && !calls->is_plan;
}

static void add_own_header(GHashTable *headers, const ApiFunction *function)
{
    if (function)
        g_hash_table_add(headers, GINT_TO_POINTER(function->include));
}

char *calls_print_program(const Calls *all, ProgramStyle style)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->calls->len; i++) {
        if (style.is_lean && is_idle(all, i))
            continue;
        g_ptr_array_add(kept, calls_at(all, i));
        add_own_header(headers, calls_at(all, i)->function);
    }
    Calls shown = *all, *calls = &shown;
    shown.calls = kept;
    g_auto(Emitter) file = {0};
    emitter_open(&file, calls->api);
    g_auto(Scope) scope = {0};
    scope_open(&scope, &file);
    const ApiFunction *startup = api_function(calls->api, calls->startup);
    if (startup) {
        file.includes = startup->include;
        add_own_header(headers, startup);
        source_line(scope.body, "%s();", startup->name);
    }
    if (!calls->has_values || !print_body(calls, style, false, &scope))
        return NULL;
    source_line(scope.body, "return 0;");

    g_autoptr(Source) program = source_new(0);
    source_comment(program, style.comment);
    file.only_includes = style.is_lean ? headers : NULL;
    source_verbatim(program, emit_includes(&file));
    source_gap(program);
    source_verbatim(program, style.support ? style.support : "");
    source_gap(program);
    source_append(program, file.support);
    source_line(program, "int main(%s)", file.is_cpp ? "" : "void");
    source_block(program, scope.body);
    return g_strdup(source_text(program));
}
