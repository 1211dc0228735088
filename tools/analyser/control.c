/* Scans the statements that decide what runs: branches, loops and switches. */
#include "scan.h"

#include "cursor.h"

Value *scan_optional(Scan *scan, CXCursor cursor)
{
    bool was_optional = scan->may_be_skipped;
    scan->may_be_skipped = true;
    Value *value = scan_node(scan, cursor);
    scan->may_be_skipped = was_optional;
    return value;
}

/* An if statement or a ?: expression, either of which assert may expand to. */
Value *scan_branch(Scan *scan, CXCursor branch)
{
    g_autoptr(GArray) parts = cursor_children(branch);
    if (parts->len == 0)
        return NULL;
    bool was_asserting = scan->is_asserting;
    bool is_assertion = cursor_fails_assertion(g_array_index(parts, CXCursor, parts->len - 1));
    scan->is_asserting |= is_assertion;
    scan_test(scan, scan_node(scan, g_array_index(parts, CXCursor, 0)));
    scan->is_asserting = was_asserting;
    if (is_assertion)
        return NULL;

    Value *either = branch.kind == CXCursor_ConditionalOperator ? scan_new_value(scan, 0) : NULL;
    for (guint i = 1; i < parts->len; i++)
        scan_flow(scan, FLOW_COPY, scan_optional(scan, g_array_index(parts, CXCursor, i)), either);
    return either;
}

/* Whether the condition fails at a null pointer, or at whatever else a call looks for. */
static bool stops_at_null(CXCursor condition)
{
    condition = cursor_unwrap(condition);
    if (condition.kind != CXCursor_BinaryOperator)
        return cursor_is_pointer(condition) || condition.kind == CXCursor_CallExpr;
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(condition);
    CXCursor left = cursor_first_child(condition);
    if (kind == CXBinaryOperator_LAnd)
        return stops_at_null(cursor_last_child(condition)) || stops_at_null(left);
    return (kind == CXBinaryOperator_NE || kind == CXBinaryOperator_Assign) &&
           cursor_is_pointer(left);
}

/* libclang leaves out the empty parts of a for, so its condition is known only by its shape. */
static bool is_condition(CXCursor loop, CXCursor part)
{
    if (loop.kind != CXCursor_ForStmt)
        return loop.kind != CXCursor_CXXForRangeStmt && clang_isExpression(part.kind);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(part);
    return part.kind == CXCursor_BinaryOperator && kind >= CXBinaryOperator_LT &&
           kind <= CXBinaryOperator_LOr;
}

/* As in for (; *p; p++), where no other part of a for would only load something. */
static bool only_loads(CXCursor part)
{
    part = cursor_unwrap(part);
    return part.kind == CXCursor_ArraySubscriptExpr ||
           (part.kind == CXCursor_UnaryOperator &&
            clang_getCursorUnaryOperatorKind(part) == CXUnaryOperator_Deref);
}

void scan_loop(Scan *scan, CXCursor loop)
{
    g_autoptr(GArray) parts = cursor_children(loop);
    guint body = loop.kind == CXCursor_DoStmt ? 0 : parts->len - 1;
    bool was_in_loop = scan->is_in_loop;
    scan->is_in_loop = true;
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if (i == body || !(is_condition(loop, part) || only_loads(part))) {
            scan_optional(scan, part);
            continue;
        }
        scan->looping = stops_at_null(part) ? LOOPING_WALK : LOOPING_COUNT;
        scan_test(scan, scan_node(scan, part));
        scan->looping = LOOPING_NOT;
    }
    scan->is_in_loop = was_in_loop;
}

static void scan_labels(Scan *scan, Value *subject, CXCursor block)
{
    g_autoptr(GArray) statements = cursor_children(block);
    for (guint i = 0; i < statements->len; i++) {
        for (CXCursor label = g_array_index(statements, CXCursor, i);
             label.kind == CXCursor_CaseStmt; label = cursor_last_child(label))
            scan_comparison(scan, subject, cursor_first_child(label), false);
    }
}

void scan_switch(Scan *scan, CXCursor statement)
{
    g_autoptr(GArray) parts = cursor_children(statement);
    if (parts->len == 0)
        return;
    Value *subject = NULL;
    for (guint i = 0; i + 1 < parts->len; i++)
        subject = scan_node(scan, g_array_index(parts, CXCursor, i));
    CXCursor block = g_array_index(parts, CXCursor, parts->len - 1);
    scan_use(subject, USE_COMPARED);
    scan_labels(scan, subject, block);
    scan_optional(scan, block);
}
