#include "program.h"

#include "base/lock.h"
#include "cursor.h"
#include "declarations.h"
#include "flow.h"
#include "handles.h"
#include "ownership.h"
#include "reach.h"
#include "roles.h"

#include <string.h>

#define MAX_LITERALS 2000
#define MAX_LITERAL_BYTES 128
#define ONLY_OF_NUMBERS (USE_COMPARED | USE_SIZES | USE_DESCRIPTOR)

struct Program {
    GMutex lock;
    GPtrArray *bodies;
    GHashTable *by_key; /* Body, or NULL while a thread is still scanning it */
};

Program *program_new(void)
{
    Program *program = g_new0(Program, 1);
    g_mutex_init(&program->lock);
    program->bodies = g_ptr_array_new_with_free_func((GDestroyNotify)body_free);
    program->by_key = g_hash_table_new(NULL, NULL);
    return program;
}

void program_free(Program *program)
{
    g_hash_table_unref(program->by_key);
    g_ptr_array_unref(program->bodies);
    g_mutex_clear(&program->lock);
    g_free(program);
}

static bool claim(Program *program, const char *key)
{
    WITH_LOCK(&program->lock);
    return !g_hash_table_contains(program->by_key, key) &&
           g_hash_table_insert(program->by_key, (char *)key, NULL);
}

static void add_body(Program *program, Body *body)
{
    WITH_LOCK(&program->lock);
    g_ptr_array_add(program->bodies, body);
    g_hash_table_insert(program->by_key, (char *)body->key, body);
}

static bool is_table(CXCursor cursor)
{
    if (cursor.kind != CXCursor_VarDecl)
        return false;
    enum CXCursorKind initialiser = cursor_unwrap(clang_Cursor_getVarDeclInitializer(cursor)).kind;
    return initialiser == CXCursor_InitListExpr || initialiser == CXCursor_StringLiteral;
}

/* A pure virtual method gets an empty body, through which calls reach those that override it. */
static void note_overridden(Program *program, Body *body, CXCursor method)
{
    CXCursor *overridden = NULL;
    unsigned count = 0;
    clang_getOverriddenCursors(method, &overridden, &count);
    for (unsigned i = 0; i < count; i++) {
        CXCursor base = overridden[i];
        if (cursor_is_system(base))
            continue;
        g_ptr_array_add(body->overridden, (char *)cursor_key(base));
        if (clang_CXXMethod_isPureVirtual(base) && claim(program, cursor_key(base)))
            add_body(program, body_scan(base));
        note_overridden(program, body, base);
    }
    clang_disposeOverriddenCursors(overridden);
}

static bool add_definition(Program *program, CXCursor cursor)
{
    if (!claim(program, cursor_key(cursor)))
        return false;
    Body *body = body_scan(cursor);
    if (cursor.kind == CXCursor_CXXMethod)
        note_overridden(program, body, cursor);
    add_body(program, body);
    return true;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *program)
{
    if (cursor_is_system(cursor))
        return CXChildVisit_Continue;
    if (cursor_is_scope(cursor))
        return CXChildVisit_Recurse;
    bool has_body = cursor_is_function(cursor) && clang_isCursorDefinition(cursor);
    if (has_body || is_table(cursor))
        add_definition(program, cursor);
    return CXChildVisit_Continue;
}

void program_add_unit(Program *program, CXTranslationUnit unit)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, program);
}

static enum CXChildVisitResult queue_callee(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                            void *queue)
{
    if (cursor.kind == CXCursor_CallExpr) {
        CXCursor callee = clang_getCursorReferenced(cursor);
        g_array_append_val((GArray *)queue, callee);
    }
    return CXChildVisit_Recurse;
}

void program_add_instances(Program *program, const Instances *instances)
{
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(CXCursor));
    for (guint i = 0; i < instances->functions->len; i++)
        g_array_append_val(queue, g_array_index(instances->functions, Instance, i).cursor);
    for (guint next = 0; next < queue->len; next++) {
        CXCursor definition = clang_getCursorDefinition(g_array_index(queue, CXCursor, next));
        if (cursor_is_function(definition) && !cursor_is_system(definition) &&
            add_definition(program, definition))
            clang_visitChildren(definition, queue_callee, queue);
    }
}

/* The order in which threads finish must not show in the model. */
static int in_source_order(const void *one, const void *other)
{
    const Body *a = *(Body *const *)one;
    const Body *b = *(Body *const *)other;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    return a->line != b->line ? a->line - b->line : strcmp(a->key, b->key);
}

static void link_overrider(const Program *program, const Body *body)
{
    for (guint i = 0; i < body->overridden->len; i++) {
        Body *method = g_hash_table_lookup(program->by_key, body->overridden->pdata[i]);
        if (method)
            body_dispatch(method, body);
    }
}

static void add_routine(Api *api, const Library *library, const Body *body)
{
    ApiRoutine *routine = api_add_routine(api);
    routine->name = body->name;
    routine->file = library_relative(library, body->file);
    routine->line = body->line;
    routine->complexity = body->complexity;
    routine->piece_size = body->pool.size;
    routine->arguments = body->pool.arguments;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < body->calls->len; i++) {
        Body *callee = ((const Call *)body->calls->pdata[i])->target;
        if (callee && g_hash_table_add(listed, callee))
            g_array_append_val(routine->calls, callee->position);
    }
}

static void add_literals(Api *api, const GPtrArray *bodies, GHashTable *listed, bool compared)
{
    for (guint i = 0; i < bodies->len; i++) {
        const GArray *literals = ((const Body *)bodies->pdata[i])->literals;
        for (guint j = 0; j < literals->len && api->literals->len < MAX_LITERALS; j++) {
            Literal literal = g_array_index(literals, Literal, j);
            if (literal.is_compared == compared && strlen(literal.text) <= MAX_LITERAL_BYTES &&
                g_hash_table_add(listed, (char *)literal.text))
                g_ptr_array_add(api->literals, (char *)literal.text);
        }
    }
}

/* `of_calls` has only what runs during a call, without what is merely named there. */
static void observe(const Declared *declared, const Body *body, Reach *of_all, Reach *of_calls)
{
    ApiFunction *function = declared->function;
    function->routine = body->position;
    function->effects = body->effects;
    function->origins = function->result.pointers ? flow_visible_origins(body->result) : 0;
    function->reach = reach_of(of_all, body);
    if (2 * reach_of(of_calls, body) < function->reach)
        function->effects |= EFFECT_INSTALLS;

    for (int i = 0; i < api_arity(function); i++) {
        guint position = declared->positions[i];
        if (position >= body->parameters->len)
            continue;
        ApiParameter *parameter = api_parameter(function, i);
        const Value *value = body->parameters->pdata[position];
        if (!*parameter->name && api_is_code(body->names[position]))
            parameter->name = body->names[position];
        bool is_address = parameter->type.pointers || parameter->type.is_reference;
        bool is_scalar = !is_address && !api_is_text_class(&parameter->type);
        unsigned of_numbers = USE_INDEX | USE_DIVISOR | USE_ASSERTED | ONLY_OF_NUMBERS;
        bool is_number =
            is_scalar || (!parameter->type.pointers && parameter->type.kind == KIND_INTEGER);
        parameter->uses = flow_visible_uses(value) & (is_scalar ? of_numbers : ~0U);
        parameter->uses &= is_number ? ~0U : ~(unsigned)ONLY_OF_NUMBERS;
        if ((parameter->uses & (USE_TESTED | USE_TRUSTED)) == USE_TESTED)
            parameter->uses |= USE_GUARDED;
        if (value->is_filled && api_is_memory(&parameter->type) && !parameter->type.is_const &&
            !(parameter->uses & USE_READ))
            parameter->uses = (parameter->uses & ~(unsigned)USE_UNSEEN) | USE_WRITTEN;
        parameter->mask = is_scalar ? value->mask : 0;
        if (parameter->type.pointers + parameter->type.is_reference > 1)
            parameter->origins = body->handed_out[position];
    }
}

/* Notes the functions whose result this one passes on as its own. */
static void note_passed_on(const Body *body, GHashTable *passed_on)
{
    for (guint i = 0; i < body->calls->len; i++) {
        const Call *call = body->calls->pdata[i];
        if (call->result->uses & USE_RETURNED)
            g_hash_table_add(passed_on, (char *)call->callee);
    }
}

void program_describe(Program *program, const Library *library, const GPtrArray *declared,
                      Public public, Api *api)
{
    GPtrArray *bodies = program->bodies;
    g_ptr_array_sort(bodies, in_source_order);
    for (guint i = 0; i < bodies->len; i++) {
        ((Body *)bodies->pdata[i])->position = (int)i;
        link_overrider(program, bodies->pdata[i]);
    }
    flow_solve(bodies, program->by_key);

    g_autoptr(GHashTable) statuses = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < bodies->len; i++) {
        Body *body = bodies->pdata[i];
        add_routine(api, library, body);
        g_hash_table_insert(statuses, (char *)body->key, &body->status);
    }
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    add_literals(api, bodies, listed, true);
    add_literals(api, bodies, listed, false);

    g_autoptr(Reach) of_all = reach_new(bodies, false);
    g_autoptr(Reach) of_calls = reach_new(bodies, true);
    for (guint i = 0; i < declared->len; i++) {
        const Declared *entry = declared->pdata[i];
        const Body *body = g_hash_table_lookup(program->by_key, entry->key);
        if (body)
            observe(entry, body, of_all, of_calls);
    }
    handles_assign(api, declared, program->by_key);

    g_autoptr(GHashTable) given_away = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < api->functions->len; i++) {
        const Declared *entry = declared->pdata[i];
        ApiFunction *function = entry->function;
        const Body *body = g_hash_table_lookup(program->by_key, entry->key);
        roles_assign(api, function);
        for (int j = 0; j < api_arity(function); j++)
            api_parameter(function, j)->uses &= ~(unsigned)USES_OF_ANALYSER;
        ownership_assign(api, function);
        status_assign(api, function, entry->key, statuses);
        if (body && function->ownership == OWNERSHIP_CALLER)
            note_passed_on(body, given_away);
    }
    roles_follow_convention(api);
    demands_assign(declared, program->by_key, public);
    /* If the library itself gives a function's result to a caller to release, so may we. */
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        if (function->ownership == OWNERSHIP_UNKNOWN &&
            g_hash_table_contains(given_away, ((const Declared *)declared->pdata[i])->key))
            function->ownership = OWNERSHIP_CALLER;
    }
}

static void count_passed(const GPtrArray *callees, ConstantArgument passed, Values *values)
{
    for (guint i = 0; callees && i < callees->len; i++) {
        const Declared *callee = callees->pdata[i];
        for (int position = 0; position < api_arity(callee->function); position++) {
            if (callee->positions[position] == passed.position)
                values_count(values, api_parameter(callee->function, position), passed.constant);
        }
    }
}

void program_offer_values(const Program *program, const GPtrArray *declared, Values *values)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < declared->len; i++) {
        Declared *entry = declared->pdata[i];
        if (!g_hash_table_contains(by_key, entry->key))
            g_hash_table_insert(by_key, (char *)entry->key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_key, entry->key), entry);

        for (guint j = 0; j < entry->defaults->len; j++) {
            ConstantArgument preset = g_array_index(entry->defaults, ConstantArgument, j);
            values_count(values, api_parameter(entry->function, (int)preset.position),
                         preset.constant);
        }
        const Body *body = g_hash_table_lookup(program->by_key, entry->key);
        for (int j = 0; body && j < api_arity(entry->function); j++)
            values_add_compared(values, api_parameter(entry->function, j), body,
                                entry->positions[j]);
    }
    for (guint i = 0; i < program->bodies->len; i++) {
        const GArray *all = ((const Body *)program->bodies->pdata[i])->passed;
        for (guint j = 0; j < all->len; j++) {
            ConstantArgument passed = g_array_index(all, ConstantArgument, j);
            count_passed(g_hash_table_lookup(by_key, passed.callee), passed, values);
        }
    }
}
