#include "status.h"

#include "apimodel/name.h"
#include "constant.h"
#include "cursor.h"

#define MAX_DEPTH 200
#define MAX_CALLEES 32
#define MAX_DELEGATIONS 4

typedef struct {
    CXCursor expression; /* the null cursor for a change that is no plain assignment */
    guint variable;      /* the hash of its declaration, or 0 for a return statement */
    bool is_guarded;
    bool is_followed;
} Outcome;

typedef struct {
    GArray *outcomes;
    bool is_guarded; /* the statement runs only once something has failed */
    int depth;
} Walk;

/* Whether the condition holds for a null pointer. */
static bool finds_null(CXCursor condition)
{
    condition = cursor_unwrap(condition);
    CXCursor left = cursor_first_child(condition);
    if (condition.kind == CXCursor_UnaryOperator)
        return clang_getCursorUnaryOperatorKind(condition) == CXUnaryOperator_LNot &&
               cursor_is_pointer(cursor_unwrap(left));
    if (condition.kind != CXCursor_BinaryOperator)
        return false;
    CXCursor right = cursor_unwrap(cursor_last_child(condition));
    if (clang_getCursorBinaryOperatorKind(condition) == CXBinaryOperator_LOr)
        return finds_null(right) || finds_null(left);
    return clang_getCursorBinaryOperatorKind(condition) == CXBinaryOperator_EQ &&
           cursor_is_pointer(left) &&
           (right.kind == CXCursor_IntegerLiteral || right.kind == CXCursor_GNUNullExpr ||
            right.kind == CXCursor_CXXNullPtrLiteralExpr);
}

/* Identifies the local variable that an expression is, else 0. */
static guint variable_of(CXCursor expression)
{
    if (expression.kind != CXCursor_DeclRefExpr)
        return 0;
    CXCursor declaration = clang_getCursorReferenced(expression);
    bool is_local = declaration.kind == CXCursor_VarDecl &&
                    clang_Cursor_hasVarDeclGlobalStorage(declaration) != 1;
    return is_local ? clang_hashCursor(declaration) : 0;
}

static void note_outcome(Walk *walk, CXCursor cursor)
{
    Outcome outcome = {clang_getNullCursor(), .is_guarded = walk->is_guarded};
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(cursor);
    if (cursor.kind == CXCursor_ReturnStmt) {
        outcome.expression = cursor_first_child(cursor);
    } else if (cursor.kind == CXCursor_VarDecl) {
        outcome.variable = clang_hashCursor(cursor);
        outcome.expression = clang_Cursor_getVarDeclInitializer(cursor);
        if (clang_Cursor_isNull(outcome.expression))
            return;
    } else if (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign) {
        outcome.variable = variable_of(cursor_first_child(cursor));
        outcome.expression = cursor_last_child(cursor);
    } else if (cursor.kind == CXCursor_CompoundAssignOperator ||
               (unary >= CXUnaryOperator_PostInc && unary <= CXUnaryOperator_AddrOf)) {
        outcome.variable = variable_of(cursor_first_child(cursor));
    }
    if (outcome.variable || cursor.kind == CXCursor_ReturnStmt)
        g_array_append_val(walk->outcomes, outcome);
}

static void walk_node(Walk *walk, CXCursor cursor)
{
    if (cursor.kind == CXCursor_LambdaExpr || walk->depth == MAX_DEPTH)
        return;
    note_outcome(walk, cursor);
    bool was_guarded = walk->is_guarded;
    g_autoptr(GArray) parts = cursor_children(cursor);
    walk->depth++;
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if (cursor.kind == CXCursor_IfStmt)
            walk->is_guarded = i == 1 && finds_null(g_array_index(parts, CXCursor, 0));
        if (part.kind == CXCursor_LabelStmt)
            walk->is_guarded = name_has(cursor_name(part), WORDS_FAILURE);
        walk_node(walk, part);
    }
    walk->depth--;
    walk->is_guarded = was_guarded;
}

static bool is_good_name(const char *name)
{
    return name_has(name, WORDS_SUCCESS) ||
           (name_has(name, WORDS_NO) && name_has(name, WORDS_ERROR));
}

static void count_constant(Status *status, Constant constant, bool is_guarded)
{
    int zero_is_good = constant.number == 0 ? 1 : -1;
    status->has_zero |= constant.number == 0;
    status->has_positive |= constant.number > 0;
    status->has_negative |= constant.number < 0;
    status->by_guards -= is_guarded ? zero_is_good : 0;
    if (constant.name && is_good_name(constant.name))
        status->by_names += zero_is_good;
    else if (constant.name && constant.number >= 0 && name_has(constant.name, WORDS_FAILURE))
        status->by_names -= zero_is_good;
}

static void count(Status *status, Walk *walk, CXCursor expression, bool is_guarded);

static void count_outcomes(Status *status, Walk *walk, guint variable)
{
    for (guint i = 0; i < walk->outcomes->len; i++) {
        Outcome *outcome = &g_array_index(walk->outcomes, Outcome, i);
        if (outcome->variable != variable || outcome->is_followed)
            continue;
        outcome->is_followed = true;
        count(status, walk, outcome->expression, outcome->is_guarded);
    }
}

static void count(Status *status, Walk *walk, CXCursor expression, bool is_guarded)
{
    Constant constant = {0};
    expression = cursor_unwrap(expression);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(expression);
    if (clang_Cursor_isNull(expression) || walk->depth == MAX_DEPTH) {
        status->has_data = true;
        return;
    }
    walk->depth++;
    if (kind == CXBinaryOperator_Assign || kind == CXBinaryOperator_Comma) {
        count(status, walk, cursor_last_child(expression), is_guarded);
    } else if (constant_of(expression, &constant)) {
        count_constant(status, constant, is_guarded);
    } else if (expression.kind == CXCursor_ConditionalOperator) {
        g_autoptr(GArray) parts = cursor_children(expression);
        for (guint i = 1; i < parts->len; i++)
            count(status, walk, g_array_index(parts, CXCursor, i), is_guarded);
    } else if (expression.kind == CXCursor_CallExpr) {
        /* One that reports an error returns the failure, and would teach the opposite. */
        if (name_has(cursor_name(expression), WORDS_FAILING))
            status->has_failure = true;
        else
            g_ptr_array_add(status->callees,
                            (char *)cursor_key(clang_getCursorReferenced(expression)));
    } else if (variable_of(expression)) {
        count_outcomes(status, walk, variable_of(expression));
    } else {
        status->has_data = true;
    }
    walk->depth--;
}

/* Failures return from within a condition or after a label, so the first plain return succeeds. */
static ApiSuccess main_path(CXCursor block)
{
    g_autoptr(GArray) statements = cursor_children(block);
    for (guint i = 0; i < statements->len; i++) {
        CXCursor statement = g_array_index(statements, CXCursor, i);
        gint64 constant = 0;
        if (statement.kind != CXCursor_ReturnStmt)
            continue;
        /* After a switch or a search, it is rather what is left when nothing fitted. */
        if (i > 0 && g_array_index(statements, CXCursor, i - 1).kind == CXCursor_SwitchStmt)
            break;
        if (cursor_constant(cursor_first_child(statement), &constant) && constant >= 0)
            return constant ? SUCCESS_NONZERO : SUCCESS_ZERO;
        break;
    }
    return SUCCESS_UNKNOWN;
}

Status status_scan(CXCursor definition)
{
    Status status = {.callees = g_ptr_array_new()};
    CXCursor block = cursor_last_child(definition);
    if (!cursor_is_integral(clang_getCursorResultType(definition)) ||
        block.kind != CXCursor_CompoundStmt) {
        status.has_data = true;
        return status;
    }
    g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(Outcome));
    Walk walk = {outcomes};
    walk_node(&walk, block);
    count_outcomes(&status, &walk, 0);
    status.by_path = main_path(block);
    return status;
}

/* What a body and the callees whose results it passes on show together. */
static Status merge(const Status *own, GHashTable *statuses)
{
    Status all = {0};
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (Status *)own);
    for (guint next = 0; next < queue->len; next++) {
        const Status *status = queue->pdata[next];
        all.has_zero |= status->has_zero;
        all.has_positive |= status->has_positive;
        all.has_negative |= status->has_negative;
        all.has_data |= status->has_data;
        all.by_guards += status->by_guards;
        for (guint i = 0; i < status->callees->len && queue->len < MAX_CALLEES; i++) {
            Status *callee = g_hash_table_lookup(statuses, status->callees->pdata[i]);
            all.has_data |= !callee;
            if (callee && !g_ptr_array_find(queue, callee, NULL))
                g_ptr_array_add(queue, callee);
        }
    }
    return all;
}

static ApiSuccess by_votes(int zero_is_good)
{
    return zero_is_good > 0 ? SUCCESS_ZERO : SUCCESS_NONZERO;
}

static ApiSuccess by_body(const Status *own, GHashTable *statuses, int depth)
{
    if (!own || depth > MAX_DELEGATIONS)
        return SUCCESS_UNKNOWN;
    if (own->by_names)
        return by_votes(own->by_names);
    if (own->has_data)
        return SUCCESS_UNKNOWN;
    Status all = merge(own, statuses);
    if (!all.has_data && all.has_zero && all.has_negative && !all.has_positive)
        return SUCCESS_ZERO;
    if (!all.has_data && all.has_zero && all.has_positive && !all.has_negative) {
        int votes = own->by_guards ? own->by_guards : own->by_path ? 0 : all.by_guards;
        if (votes)
            return by_votes(votes);
    }
    if (own->has_failure && !own->has_negative && own->has_zero != own->has_positive &&
        !own->by_guards)
        return own->has_zero ? SUCCESS_ZERO : SUCCESS_NONZERO;
    if (own->by_path || own->callees->len == 0)
        return own->by_path;
    const char *last = own->callees->pdata[own->callees->len - 1];
    return by_body(g_hash_table_lookup(statuses, last), statuses, depth + 1);
}

static ApiSuccess by_enumerators(const ApiEnum *enumeration)
{
    ApiSuccess success = SUCCESS_UNKNOWN;
    bool zero_is_bad = false;
    for (guint i = 0; enumeration && i < enumeration->constants->len; i++) {
        const ApiConstant *constant = enumeration->constants->pdata[i];
        const char *name = name_unqualified(constant->name);
        if (is_good_name(name) && success != SUCCESS_ZERO)
            success = constant->value ? SUCCESS_NONZERO : SUCCESS_ZERO;
        zero_is_bad |= constant->value == 0 && name_has(name, WORDS_FAILURE);
    }
    return success == SUCCESS_ZERO || zero_is_bad ? success : SUCCESS_UNKNOWN;
}

void status_assign(const Api *api, ApiFunction *function, const char *key, GHashTable *statuses)
{
    const ApiType *result = &function->result;
    const char *name = name_unqualified(function->name);
    if (result->pointers || result->kind < KIND_BOOL || result->kind > KIND_ENUM)
        return;
    bool is_truth = result->kind == KIND_BOOL || name_has(result->spelling, WORDS_BOOLEAN);
    if (result->kind == KIND_ENUM)
        function->success = by_enumerators(api_enum(api, result->base));
    else if (is_truth && !name_has(name, WORDS_FAILING))
        function->success = SUCCESS_NONZERO;
    else if (!is_truth && !name_has(name, WORDS_ASKING))
        function->success = by_body(g_hash_table_lookup(statuses, key), statuses, 0);
}
