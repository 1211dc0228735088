#include "pools.h"

#include "cursor.h"

#include <string.h>

#define MAX_DEPTH 4

typedef struct {
    CXCursor target; /* a variable or a field */
    CXCursor value;
    bool moves; /* by += or -= */
} Store;

typedef struct {
    GArray *stores;
    GArray *returned; /* CXCursor */
    bool reallocates;
} Statements;

/* What an expression is made of, through the local variables that it names. */
typedef struct {
    const Statements *statements;
    CXCursor size, cursor;
    int depth;
    bool has_size, has_cursor;
    bool adds, scales, rounds; /* on the way from the size */
} Makeup;

static CXCursor named_by(CXCursor expression)
{
    expression = cursor_unwrap(expression);
    bool is_name =
        expression.kind == CXCursor_DeclRefExpr || expression.kind == CXCursor_MemberRefExpr;
    return is_name ? clang_getCursorReferenced(expression) : clang_getNullCursor();
}

static bool is_lasting(CXCursor variable)
{
    return variable.kind == CXCursor_FieldDecl ||
           (variable.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(variable));
}

static enum CXChildVisitResult gather(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *context)
{
    Statements *statements = context;
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    Store store = {clang_getNullCursor()};
    if (kind >= CXBinaryOperator_Assign && kind <= CXBinaryOperator_OrAssign) {
        store.moves = kind == CXBinaryOperator_AddAssign || kind == CXBinaryOperator_SubAssign;
        store.target = named_by(cursor_first_child(cursor));
        store.value = kind == CXBinaryOperator_Assign || is_lasting(store.target)
                          ? cursor_last_child(cursor)
                          : cursor;
    } else if (cursor.kind == CXCursor_VarDecl) {
        store = (Store){cursor, clang_Cursor_getVarDeclInitializer(cursor)};
    } else if (cursor.kind == CXCursor_ReturnStmt) {
        CXCursor value = cursor_first_child(cursor);
        g_array_append_val(statements->returned, value);
    } else if (cursor.kind == CXCursor_CallExpr) {
        statements->reallocates |= strstr(cursor_name(cursor), "realloc") != NULL;
    }
    if (!clang_Cursor_isNull(store.target) && !clang_Cursor_isNull(store.value))
        g_array_append_val(statements->stores, store);
    return CXChildVisit_Recurse;
}

static void note_operator(Makeup *makeup, CXCursor expression)
{
    switch (clang_getCursorBinaryOperatorKind(expression)) {
    case CXBinaryOperator_Add:
    case CXBinaryOperator_AddAssign:
        makeup->adds = true;
        break;
    case CXBinaryOperator_Mul:
    case CXBinaryOperator_MulAssign:
    case CXBinaryOperator_Shl:
        makeup->scales = true;
        break;
    case CXBinaryOperator_And:
    case CXBinaryOperator_AndAssign:
    case CXBinaryOperator_Div:
    case CXBinaryOperator_Rem:
    case CXBinaryOperator_Shr:
        makeup->rounds = true;
        break;
    default:
        makeup->rounds |= expression.kind == CXCursor_CallExpr;
    }
}

static void examine(Makeup *makeup, CXCursor expression)
{
    CXCursor named = named_by(expression);
    bool had_size = makeup->has_size, had_cursor = makeup->has_cursor;
    makeup->has_size = clang_equalCursors(named, makeup->size);
    makeup->has_cursor = clang_equalCursors(named, makeup->cursor);
    const GArray *stores = makeup->statements->stores;
    makeup->depth++;
    for (guint i = 0; !is_lasting(named) && makeup->depth <= MAX_DEPTH && i < stores->len; i++) {
        if (clang_equalCursors(g_array_index(stores, Store, i).target, named))
            examine(makeup, g_array_index(stores, Store, i).value);
    }
    makeup->depth--;
    g_autoptr(GArray) parts = cursor_children(expression);
    for (guint i = 0; clang_Cursor_isNull(named) && i < parts->len; i++)
        examine(makeup, g_array_index(parts, CXCursor, i));
    if (makeup->has_size && !makeup->has_cursor)
        note_operator(makeup, expression);
    makeup->has_size |= had_size;
    makeup->has_cursor |= had_cursor;
}

static bool returns_from(const Statements *statements, CXCursor size, CXCursor cursor)
{
    for (guint i = 0; i < statements->returned->len; i++) {
        Makeup makeup = {statements, size, cursor};
        examine(&makeup, g_array_index(statements->returned, CXCursor, i));
        if (makeup.has_cursor)
            return true;
    }
    return false;
}

/* A piece of text may be a terminator longer than was asked, which rounding would hide. */
static bool hands_out(const Statements *statements, CXCursor size, bool is_untyped)
{
    for (guint i = 0; i < statements->stores->len; i++) {
        Store store = g_array_index(statements->stores, Store, i);
        Makeup step = {statements, size, store.target};
        if (is_lasting(store.target))
            examine(&step, store.value);
        bool is_exact = !step.adds && !step.scales;
        if (step.has_size && (store.moves || step.has_cursor) &&
            (is_exact || (step.rounds && is_untyped)) &&
            returns_from(statements, size, store.target))
            return true;
    }
    return false;
}

static CXType pointee_of(CXType type)
{
    return clang_getPointeeType(clang_getCanonicalType(type));
}

static bool is_raw(CXType type)
{
    return type.kind == CXType_Void || type.kind == CXType_Char_S || type.kind == CXType_Char_U ||
           type.kind == CXType_UChar;
}

Pool pools_scan(CXCursor definition)
{
    Pool none = {"", ""};
    CXType piece = pointee_of(clang_getCursorResultType(definition));
    if (!cursor_is_function(definition) || !is_raw(piece) || clang_isConstQualifiedType(piece) ||
        clang_Cursor_isVariadic(definition))
        return none;
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(Store));
    g_autoptr(GArray) returned = g_array_new(false, false, sizeof(CXCursor));
    Statements statements = {stores, returned};
    clang_visitChildren(definition, gather, &statements);

    g_autoptr(GArray) parameters = cursor_parameters(definition);
    g_autoptr(GString) arguments = g_string_new(NULL);
    const char *size = NULL;
    for (guint i = 0; i < parameters->len && !statements.reallocates; i++) {
        CXCursor parameter = g_array_index(parameters, CXCursor, i);
        CXType type = clang_getCursorType(parameter), given = pointee_of(type);
        bool is_context = i == 0 && given.kind == CXType_Void && !clang_isConstQualifiedType(given);
        if (!*cursor_name(parameter) || (is_raw(given) && !is_context))
            return none;
        g_string_append_printf(arguments, "%s%s", i ? ", " : "", cursor_name(parameter));
        if (!size && cursor_is_integral(type) &&
            hands_out(&statements, parameter, piece.kind == CXType_Void))
            size = cursor_name(parameter);
    }
    return size ? (Pool){size, g_intern_string(arguments->str)} : none;
}
