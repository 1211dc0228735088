#include "program.h"

#include "cursor.h"
#include "flow.h"
#include "ownership.h"
#include "roles.h"

#include <string.h>

#define MAX_LITERALS 2000
#define MAX_LITERAL_BYTES 128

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
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&program->lock);
    return !g_hash_table_contains(program->by_key, key) &&
           g_hash_table_insert(program->by_key, (char *)key, NULL);
}

static void add_body(Program *program, Body *body)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&program->lock);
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

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *program)
{
    if (cursor_is_system(cursor))
        return CXChildVisit_Continue;
    if (cursor_is_scope(cursor))
        return CXChildVisit_Recurse;
    bool has_body = cursor_is_function(cursor) && clang_isCursorDefinition(cursor);
    if ((has_body || is_table(cursor)) && claim(program, cursor_key(cursor)))
        add_body(program, body_scan(cursor));
    return CXChildVisit_Continue;
}

void program_add_unit(Program *program, CXTranslationUnit unit)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, program);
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

static void add_routine(Api *api, const Library *library, const Body *body)
{
    ApiRoutine *routine = api_add_routine(api);
    routine->name = body->name;
    routine->file = library_relative(library, body->file);
    routine->line = body->line;
    routine->complexity = body->complexity;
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

static void observe(const Api *api, ApiFunction *function, const Body *body)
{
    function->routine = body->position;
    function->effects = body->effects;
    function->success = body->success;
    function->origins = function->result.pointers ? flow_visible_origins(body->result) : 0;
    g_autofree bool *reached = g_new0(bool, api->routines->len);
    function->reach = api_reach(api, function, reached);

    for (int i = 0; i < MIN(api_arity(function), (int)body->parameters->len); i++) {
        ApiParameter *parameter = api_parameter(function, i);
        const Value *value = body->parameters->pdata[i];
        bool is_address = parameter->type.pointers || parameter->type.is_reference;
        bool is_scalar = !is_address && parameter->type.kind != KIND_CONTAINER &&
                         parameter->type.kind != KIND_VIEW;
        unsigned of_numbers = USE_INDEX | USE_DIVISOR | USE_ASSERTED;
        parameter->uses = flow_visible_uses(value) & (is_scalar ? of_numbers : ~0U);
        parameter->mask = is_scalar ? value->mask : 0;
        if (parameter->type.pointers + parameter->type.is_reference > 1)
            parameter->origins = body->handed_out[i];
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

void program_describe(Program *program, const Library *library, const GPtrArray *keys, Api *api)
{
    GPtrArray *bodies = program->bodies;
    g_ptr_array_sort(bodies, in_source_order);
    for (guint i = 0; i < bodies->len; i++)
        ((Body *)bodies->pdata[i])->position = (int)i;
    flow_solve(bodies, program->by_key);

    for (guint i = 0; i < bodies->len; i++)
        add_routine(api, library, bodies->pdata[i]);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    add_literals(api, bodies, listed, true);
    add_literals(api, bodies, listed, false);

    g_autoptr(GHashTable) given_away = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        const Body *body = g_hash_table_lookup(program->by_key, keys->pdata[i]);
        if (body)
            observe(api, function, body);
        roles_assign(api, function);
        ownership_assign(api, function);
        if (body && function->ownership == OWNERSHIP_CALLER)
            note_passed_on(body, given_away);
    }
    /* If the library itself gives a function's result to a caller to release, so may we. */
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        if (function->ownership == OWNERSHIP_UNKNOWN &&
            g_hash_table_contains(given_away, keys->pdata[i]))
            function->ownership = OWNERSHIP_CALLER;
    }
}
