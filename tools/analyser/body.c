/* Scans statements, and hands expressions on by their kind. */
#include "scan.h"

#include "cursor.h"
#include "entry.h"
#include "filling.h"

/* Generated code can nest deeply enough to overflow the stack. */
#define MAX_DEPTH 500
#define MAX_LITERALS 64

Value *scan_new_value(Scan *scan, unsigned origins)
{
    Value *value = g_new0(Value, 1);
    value->origins = origins;
    g_ptr_array_add(scan->body->values, value);
    return value;
}

Value *scan_variable(Scan *scan, guint identity)
{
    Value *value = g_hash_table_lookup(scan->variables, GUINT_TO_POINTER(identity));
    if (!value) {
        value = scan_new_value(scan, 0);
        g_hash_table_insert(scan->variables, GUINT_TO_POINTER(identity), value);
    }
    return value;
}

void scan_use(Value *value, unsigned uses)
{
    if (!value)
        return;
    bool follows = uses & (USE_READ | USE_WRITTEN | USE_ADVANCED | USE_UNSEEN);
    value->uses |= uses | (follows && !value->is_tested_first ? USE_TRUSTED : 0);
}

void scan_flow(Scan *scan, FlowKind kind, Value *from, Value *to)
{
    if (from && to && from != to)
        g_array_append_val(scan->body->flows, ((Flow){kind, from, to}));
}

void scan_against_zero(const Scan *scan, Value *value)
{
    if (!value || scan->is_asserting)
        return;
    value->uses |= USE_AGAINST_ZERO;
    value->ends_loop |= scan->looping != LOOPING_NOT;
}

void scan_test(Scan *scan, Value *value)
{
    scan_equality(scan, value);
    scan_against_zero(scan, value);
}

void scan_equality(Scan *scan, Value *value)
{
    static const unsigned of_a_counter[] = {
        [LOOPING_COUNT] = USE_SIZES,
        [LOOPING_WALK] = USE_COMPARED,
    };
    if (value && !scan->is_asserting && !(value->uses & USE_TRUSTED))
        value->is_tested_first = true;
    scan_use(value, scan->is_asserting ? 0 : USE_TESTED | of_a_counter[scan->looping]);
}

typedef struct {
    Scan *scan;
    Value *last;
} Visit;

static enum CXChildVisitResult visit(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *context)
{
    Visit *state = context;
    state->last = scan_node(state->scan, child);
    return CXChildVisit_Continue;
}

Value *scan_children(Scan *scan, CXCursor cursor)
{
    Visit state = {scan};
    clang_visitChildren(cursor, visit, &state);
    return state.last;
}

static Value *scan_literal(Scan *scan, CXCursor cursor)
{
    Constant constant;
    if (!scan->is_asserting && scan->body->literals->len < MAX_LITERALS &&
        constant_of(cursor, &constant) && *constant.text) {
        Literal literal = {constant.text, scan->is_comparing};
        g_array_append_val(scan->body->literals, literal);
    }
    return scan_new_value(scan, ORIGIN_STATIC);
}

static void scan_declaration(Scan *scan, CXCursor variable)
{
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(variable);
    if (!clang_Cursor_isNull(initialiser))
        scan_flow(scan, FLOW_COPY, scan_node(scan, initialiser),
                  scan_variable(scan, clang_hashCursor(variable)));
}

static Value *scan_allocation(Scan *scan, CXCursor expression)
{
    g_autoptr(GArray) parts = cursor_children(expression);
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        /* The arguments of a constructor are within a call, so a bare number is a count. */
        scan_use(scan_node(scan, part), part.kind == CXCursor_CallExpr ? 0 : USE_SIZES);
    }
    scan->body->effects |= EFFECT_ALLOCATES;
    return scan_new_value(scan, ORIGIN_FRESH | ORIGIN_NEW);
}

static Value *scan_by_kind(Scan *scan, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_IfStmt:
    case CXCursor_ConditionalOperator:
        scan->body->complexity++;
        return scan_branch(scan, cursor);
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        scan->body->complexity++;
        scan_loop(scan, cursor);
        return NULL;
    case CXCursor_SwitchStmt:
        scan_switch(scan, cursor);
        return NULL;
    case CXCursor_CaseStmt:
        scan->body->complexity++;
        return scan_children(scan, cursor);
    case CXCursor_CXXCatchStmt:
        scan->body->complexity++;
        return scan_optional(scan, cursor_last_child(cursor));
    case CXCursor_GotoStmt:
    case CXCursor_LambdaExpr:
        scan->may_have_left = true;
        return scan_children(scan, cursor);
    case CXCursor_ReturnStmt:
        scan_flow(scan, FLOW_COPY, scan_children(scan, cursor), scan->body->result);
        scan->may_have_left = true;
        return NULL;
    case CXCursor_VarDecl:
        scan_declaration(scan, cursor);
        return NULL;
    case CXCursor_InitListExpr:
        scan_initialisers(scan, cursor);
        return NULL;
    case CXCursor_UnaryExpr: /* sizeof does not evaluate its operand */
        return NULL;
    case CXCursor_StringLiteral:
        return scan_literal(scan, cursor);
    case CXCursor_DeclRefExpr:
        return scan_reference(scan, cursor);
    case CXCursor_OverloadedDeclRef:
        for (unsigned i = 0; i < clang_getNumOverloadedDecls(cursor); i++)
            scan_mention(scan, clang_getOverloadedDecl(cursor, i));
        return NULL;
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
        return scan_load(scan, cursor);
    case CXCursor_UnaryOperator:
        return scan_unary(scan, cursor);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return scan_binary(scan, cursor);
    case CXCursor_CallExpr:
        return scan_call(scan, cursor);
    case CXCursor_CXXNewExpr:
        return scan_allocation(scan, cursor);
    case CXCursor_CXXDeleteExpr:
        scan->body->effects |= EFFECT_FREES;
        scan_use(scan_children(scan, cursor), USE_FREED);
        return NULL;
    default:
        return scan_children(scan, cursor);
    }
}

static const char *record_pointed_to(CXCursor expression)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(expression));
    CXType pointee = clang_getPointeeType(type);
    return type.kind == CXType_Pointer && pointee.kind == CXType_Record
               ? cursor_spell(clang_getUnqualifiedType(pointee))
               : NULL;
}

Value *scan_node(Scan *scan, CXCursor cursor)
{
    if (clang_Cursor_isNull(cursor) || scan->depth == MAX_DEPTH)
        return NULL;
    scan->depth++;
    Value *value = scan_by_kind(scan, cursor);
    scan->depth--;
    if (value && !value->record)
        value->record = record_pointed_to(cursor);
    return value;
}

static void scan_function(Scan *scan, CXCursor function)
{
    Body *body = scan->body;
    CXCursor member = clang_getNullCursor(); /* that a constructor is about to initialise */
    g_autoptr(GArray) parts = cursor_children(function);
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if (part.kind == CXCursor_ParmDecl && body->parameters->len < API_MAX_PARAMETERS) {
            Value *parameter = scan_variable(scan, clang_hashCursor(part));
            parameter->aliases = 1U << body->parameters->len;
            body->names[body->parameters->len] = cursor_name(part);
            body->filled |= filling_sets_most(function, part) ? parameter->aliases : 0;
            g_ptr_array_add(body->parameters, parameter);
        } else if (clang_isExpression(part.kind) && member.kind == CXCursor_MemberRef) {
            scan_keep_in_field(scan, clang_getCursorReferenced(member), scan_node(scan, part));
        } else if (clang_isExpression(part.kind) || clang_isStatement(part.kind)) {
            scan_node(scan, part);
        }
        member = part;
    }
}

static void free_call(void *call)
{
    g_ptr_array_unref(((Call *)call)->arguments);
    g_free(call);
}

Body *body_scan(CXCursor definition)
{
    Body *body = g_new(Body, 1);
    *body = (Body){
        .key = cursor_key(definition),
        .name = cursor_qualified_name(definition),
        .complexity = cursor_is_function(definition),
        .status = status_scan(definition),
        .pool = pools_scan(definition),
        .parameters = g_ptr_array_new(),
        .values = g_ptr_array_new_with_free_func(g_free),
        .flows = g_array_new(false, false, sizeof(Flow)),
        .accesses = g_array_new(false, false, sizeof(FieldAccess)),
        .calls = g_ptr_array_new_with_free_func(free_call),
        .hook_calls = g_ptr_array_new_with_free_func(free_call),
        .hooks = g_array_new(false, false, sizeof(Hook)),
        .literals = g_array_new(false, false, sizeof(Literal)),
        .comparisons = g_array_new(false, false, sizeof(Comparison)),
        .passed = g_array_new(false, false, sizeof(ConstantArgument)),
        .overridden = g_ptr_array_new(),
        .premises = entry_scan(definition),
    };
    body->file = cursor_file(definition, &body->line);

    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    Scan scan = {body, variables};
    body->result = scan_new_value(&scan, 0);
    body->result->uses = USE_RETURNED;
    if (cursor_is_function(definition))
        scan_function(&scan, definition);
    else
        scan_declaration(&scan, definition);
    return body;
}

void body_dispatch(Body *method, const Body *overrider)
{
    Scan scan = {method};
    Call *call = g_new(Call, 1);
    *call = (Call){overrider->key, g_ptr_array_copy(method->parameters, NULL, NULL),
                   scan_new_value(&scan, 0)};
    call->is_made = true;
    g_ptr_array_add(method->calls, call);
    scan_flow(&scan, FLOW_COPY, call->result, method->result);
}

void body_free(Body *body)
{
    g_ptr_array_unref(body->status.callees);
    g_ptr_array_unref(body->overridden);
    g_ptr_array_unref(body->premises);
    g_array_unref(body->passed);
    g_array_unref(body->comparisons);
    g_array_unref(body->literals);
    g_array_unref(body->hooks);
    g_ptr_array_unref(body->hook_calls);
    g_ptr_array_unref(body->calls);
    g_array_unref(body->accesses);
    g_array_unref(body->flows);
    g_ptr_array_unref(body->values);
    g_ptr_array_unref(body->parameters);
    g_free(body);
}
