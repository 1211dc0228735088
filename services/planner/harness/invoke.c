/* Writes a call with its objects, and what must follow it: checks, writers and releases. */
#include "planner/harness/emit.h"

#include "apimodel/name.h"

/* A function of the harness that turns an object into text, in one of several ways. */
typedef struct {
    const char *name;
    int choice_bytes;
} Writer;

/* A call as it is being written. */
typedef struct {
    const Call *call;
    const char *values[API_MAX_PARAMETERS]; /* the arguments */
    Variable variables[POSITION_RESULT + 1];
} Site;

static const char *with_pointers(Emitter *file, Variable variable, int pointers)
{
    const char *sign = pointers > variable.pointers ? "&" : pointers < variable.pointers ? "*" : "";
    return emit_text(file, "%s%s", sign, variable.name);
}

static const char *name_at(Scope *scope, const Call *call, int position, const char *wish)
{
    if (position == call->product && wish)
        return emit_name(scope->file, scope, wish);
    const char *name =
        position >= POSITION_RECEIVER ? "" : api_parameter(call->function, position)->name;
    const char *fallback = position == POSITION_RESULT ? "result" : "object";
    return emit_name(scope->file, scope, *name ? name : fallback);
}

/* Declares a variable for the function to set. */
static Variable emit_blank(Scope *scope, const Call *call, int position, const char *name)
{
    Emitter *file = scope->file;
    Variable variable = {name};
    const char *spelling = call->function->receiver;
    const char *zero = " = {0}";
    if (position != POSITION_RECEIVER) {
        const ApiType *type = &api_parameter(call->function, position)->type;
        bool is_direct = type->is_reference || !type->pointers;
        spelling = is_direct ? type->spelling : type->pointee;
        variable.pointers = type->pointers - !is_direct;
        zero = variable.pointers ? " = NULL" : type->kind == KIND_RECORD ? zero : " = 0";
    }
    source_line(scope->body, "%s%s;", emit_declarator(file, spelling, name),
                file->is_cpp ? "{}" : zero);
    return variable;
}

/* As emit_call. Lines added before unwinding have its product, whose name is like `wish`. */
static Variable emit_made(Scope *scope, const Call *call, Variable subject, const char *wish);

static void emit_arguments(Scope *scope, Site *site, Variable subject, const char *wish)
{
    const Call *call = site->call;
    const ApiFunction *function = call->function;
    for (int i = POSITION_RECEIVER; i >= 0; i--) {
        if (call->arguments[i].supply != SUPPLY_MADE)
            continue;
        const char *name = i == POSITION_RECEIVER ? "" : api_parameter(function, i)->name;
        site->variables[i] =
            emit_made(scope, call->arguments[i].maker, (Variable){0}, *name ? name : "object");
    }
    for (int i = 0; i <= POSITION_RECEIVER; i++) {
        Supply supply = call->arguments[i].supply;
        bool is_result =
            supply == SUPPLY_BY_ROLE && api_parameter(function, i)->role == ROLE_RESULT;
        if (supply == SUPPLY_SUBJECT)
            site->variables[i] = subject;
        else if (supply == SUPPLY_BLANK || is_result)
            site->variables[i] = emit_blank(scope, call, i, name_at(scope, call, i, wish));
        else if (supply == SUPPLY_BY_ROLE)
            emit_value(scope, call, i, site->values);
    }
}

static const char *argument_list(Emitter *file, const Site *site)
{
    const ApiFunction *function = site->call->function;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < api_arity(function) && site->call->arguments[i].supply; i++) {
        const ApiType *type = &api_parameter(function, i)->type;
        const char *value = site->values[i];
        if (site->variables[i].name)
            value = with_pointers(file, site->variables[i], type->pointers);
        else if (!value)
            value = file->is_cpp ? emit_text(file, "(%s) nullptr", type->spelling) : "NULL";
        g_string_append_printf(list, "%s%s", i ? ", " : "", value);
    }
    return emit_text(file, "%s", list->str);
}

static const char *call_expression(Emitter *file, const Site *site)
{
    const ApiFunction *function = site->call->function;
    const char *arguments = argument_list(file, site);
    if (function->form == FORM_FUNCTION)
        return emit_text(file, "%s(%s)", function->name, arguments);
    if (function->form == FORM_CONSTRUCTOR)
        return emit_text(file, "%s(%s)", function->receiver, arguments);
    Variable object = site->variables[POSITION_RECEIVER];
    return emit_text(file, "%s%s%s(%s)", object.name, object.pointers ? "->" : ".",
                     name_unqualified(function->name), arguments);
}

/* Whether the call leaves a struct that is fit to use and to clean up only if it succeeds. */
static bool depends_on_status(const Call *call)
{
    const ApiFunction *function = call->function;
    if (function->success == SUCCESS_UNKNOWN || function->result.pointers)
        return false;
    for (int i = 0; i < api_arity(function); i++) {
        const Argument *argument = &call->arguments[i];
        if (argument->supply == SUPPLY_BLANK && (argument->release || i == call->product))
            return true;
    }
    return false;
}

static void emit_statement(Scope *scope, Site *site, const char *wish)
{
    Emitter *file = scope->file;
    const Call *call = site->call;
    const ApiType *result = &call->function->result;
    const char *expression = call_expression(file, site);
    if (call->arguments[POSITION_RESULT].release) {
        const char *name = name_at(scope, call, POSITION_RESULT, wish);
        site->variables[POSITION_RESULT] = (Variable){name, result->pointers};
        source_line(scope->body, "%s = %s;", emit_declarator(file, result->spelling, name),
                    expression);
    } else if (call->function->form == FORM_CONSTRUCTOR) {
        source_line(scope->body, "(void)%s;", expression);
    } else if (depends_on_status(call)) {
        bool is_zero = call->function->success == SUCCESS_ZERO;
        const char *zero = result->kind == KIND_ENUM && file->is_cpp
                               ? emit_text(file, "(%s)0", result->spelling)
                               : "0";
        source_line(scope->body, "if (%s %s %s) {", expression, is_zero ? "==" : "!=", zero);
        source_defer(scope->body, "}");
    } else {
        bool is_void = result->kind == KIND_VOID && !result->pointers;
        source_line(scope->body, "%s%s;", is_void ? "" : "(void)", expression);
    }
}

static const char *release_statement(Emitter *file, const Site *site, int position)
{
    const Argument *argument = &site->call->arguments[position];
    const ApiFunction *function = site->call->function;
    Variable variable = site->variables[position];
    bool is_const = position == POSITION_RESULT ? function->result.is_const
                                                : api_parameter(function, position)->type.is_const;
    if (argument->release == RELEASE_BY_DELETE)
        return emit_text(file, "delete %s;", variable.name);
    if (argument->release == RELEASE_BY_FREE)
        return emit_text(file, "free(%s%s);", is_const ? "(void *)" : "", variable.name);

    const ApiFunction *releaser = argument->releaser;
    const ApiType *wanted = &api_parameter(releaser, 0)->type;
    file->includes = MAX(file->includes, releaser->include);
    const char *cast =
        is_const && !wanted->is_const ? emit_text(file, "(%s)", wanted->spelling) : "";
    return emit_text(file, "%s(%s%s);", releaser->name, cast,
                     with_pointers(file, variable, wanted->pointers));
}

static Writer emit_writer(Emitter *file, const GPtrArray *calls, const char *record)
{
    g_auto(Scope) scope = {0};
    scope_open(&scope, file);
    Variable object = {emit_name(file, &scope, "object"), 1};
    const char *number = calls->len > 1 ? emit_choice(&scope, calls->len) : NULL;
    if (number) {
        source_line(scope.body, "switch (%s) {", number);
        source_defer(scope.body, "}");
    }
    int selector_bytes = scope.choice_bytes;
    int most = 0;
    for (guint i = 0; i < calls->len; i++) {
        guint mark = source_mark(scope.body);
        if (number) {
            source_line(scope.body, "case %u: {", i);
            source_defer(scope.body, "break;\n}");
        }
        g_hash_table_remove_all(scope.names);
        g_hash_table_add(scope.names, (char *)object.name);
        scope.choice_bytes = selector_bytes;
        emit_call(&scope, calls->pdata[i], object);
        most = MAX(most, scope.choice_bytes);
        source_unwind(scope.body, mark);
    }
    source_unwind(scope.body, 0);

    Writer writer = {emit_name(file, NULL, emit_text(file, "write_%s", name_untagged(record))),
                     most};
    source_comment(file->support, number ? "Writes the object out, in a way that the input picks."
                                         : "Writes the object out.");
    scope_define(&scope, file->support,
                 emit_text(file, "%s(%s *%s%s)", writer.name, record, object.name,
                           most ? ", HarnessBytes *choices" : ""));
    return writer;
}

static void emit_writing(Scope *scope, const Site *site, int position)
{
    Emitter *file = scope->file;
    const GPtrArray *calls = site->call->arguments[position].writers;
    Writer *writer = g_hash_table_lookup(file->writers, calls);
    if (!writer) {
        Writer written = emit_writer(file, calls, call_record(site->call, position));
        writer = g_memdup2(&written, sizeof written);
        g_hash_table_insert(file->writers, (void *)calls, writer);
    }
    scope->choice_bytes += writer->choice_bytes;
    source_line(scope->body, "%s(%s%s);", writer->name,
                with_pointers(file, site->variables[position], 1),
                writer->choice_bytes ? ", choices" : "");
}

/* Defers the release of what the call left at a position, and writes it out if that is planned. */
static void emit_aftermath(Scope *scope, const Site *site, int position)
{
    const Argument *argument = &site->call->arguments[position];
    Variable variable = site->variables[position];
    bool is_product = position == site->call->product;
    bool may_be_null = variable.pointers && argument->release;
    const char *release = argument->release ? release_statement(scope->file, site, position) : NULL;

    if (may_be_null && is_product) {
        source_line(scope->body, "if (%s) {", variable.name);
        source_defer(scope->body, "%s\n}", release);
    } else if (may_be_null && argument->writers) {
        source_line(scope->body, "if (%s) {", variable.name);
        emit_writing(scope, site, position);
        source_line(scope->body, "%s\n}", release);
    } else if (may_be_null && argument->release == RELEASE_BY_FUNCTION) {
        source_defer(scope->body, "if (%s)\n\t%s", variable.name, release);
    } else {
        if (argument->writers)
            emit_writing(scope, site, position);
        if (release)
            source_defer(scope->body, "%s", release);
    }
}

static Variable emit_made(Scope *scope, const Call *call, Variable subject, const char *wish)
{
    Emitter *file = scope->file;
    file->includes = MAX(file->includes, call->function->include);
    Site site = {call};
    emit_arguments(scope, &site, subject, wish);

    /* Each call has its own handler, so that what was made before it is released all the same. */
    if (file->is_cpp) {
        source_line(scope->body, "try {");
        source_defer(scope->body, "} catch (...) {\n/* Throwing is a way to refuse input. */\n}");
    }
    emit_statement(scope, &site, wish);
    for (int i = 0; i <= POSITION_RESULT; i++) {
        if (i != call->product && site.variables[i].name)
            emit_aftermath(scope, &site, i);
    }
    if (call->finisher)
        emit_call(scope, call->finisher, site.variables[call->subject]);
    if (call->product < 0)
        return (Variable){0};
    emit_aftermath(scope, &site, call->product);
    return site.variables[call->product];
}

void emit_call(Scope *scope, const Call *call, Variable subject)
{
    emit_made(scope, call, subject, NULL);
}
