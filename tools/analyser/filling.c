#include "filling.h"

#include "cursor.h"

#define MIN_FIELDS 2

static bool is_named(CXCursor expression, CXCursor parameter)
{
    expression = cursor_unwrap(expression);
    return expression.kind == CXCursor_DeclRefExpr &&
           clang_equalCursors(clang_getCursorReferenced(expression), parameter);
}

/* To test the pointer itself is no use of what it points to. */
static enum CXChildVisitResult find_use(CXCursor cursor, CXCursor parent, void *parameter)
{
    bool follows = parent.kind == CXCursor_MemberRefExpr || parent.kind == CXCursor_CallExpr ||
                   parent.kind == CXCursor_VarDecl ||
                   clang_getCursorUnaryOperatorKind(parent) == CXUnaryOperator_Deref;
    return follows && is_named(cursor, *(CXCursor *)parameter) ? CXChildVisit_Break
                                                               : CXChildVisit_Recurse;
}

static bool sets_field(CXCursor statement, CXCursor parameter)
{
    if (clang_getCursorBinaryOperatorKind(statement) != CXBinaryOperator_Assign)
        return false;
    CXCursor place = cursor_first_child(statement);
    while (place.kind == CXCursor_MemberRefExpr && !cursor_is_pointer(cursor_first_child(place)))
        place = cursor_first_child(place);
    return place.kind == CXCursor_MemberRefExpr && is_named(cursor_first_child(place), parameter) &&
           !clang_visitChildren(cursor_last_child(statement), find_use, &parameter);
}

static enum CXVisitorResult count_field(CXCursor field G_GNUC_UNUSED, void *count)
{
    ++*(int *)count;
    return CXVisit_Continue;
}

bool filling_sets_most(CXCursor definition, CXCursor parameter)
{
    CXType record = clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(parameter)));
    if (record.kind != CXType_Record || clang_isConstQualifiedType(record))
        return false;
    int set = 0;
    g_autoptr(GArray) statements = cursor_children(cursor_last_child(definition));
    for (guint i = 0; i < statements->len; i++) {
        CXCursor statement = g_array_index(statements, CXCursor, i);
        if (sets_field(statement, parameter))
            set++;
        else if (clang_visitChildren(statement, find_use, &parameter))
            break;
    }
    int fields = 0;
    clang_Type_visitFields(record, count_field, &fields);
    return set >= MIN_FIELDS && 2 * set >= fields;
}
