#include "constant.h"

#include "cursor.h"

#include <string.h>

bool constant_of(CXCursor expression, Constant *constant)
{
    *constant = (Constant){0};
    CXCursor inner = cursor_unwrap(expression);
    /* A literal that is given for a string class is within a call of its constructor. */
    if (inner.kind == CXCursor_CallExpr &&
        clang_getCursorReferenced(inner).kind == CXCursor_Constructor)
        inner = cursor_unwrap(clang_Cursor_getArgument(inner, 0));
    if (inner.kind == CXCursor_StringLiteral) {
        const char *quoted = cursor_name(inner);
        if (quoted[0] != '"' || strlen(quoted) < 2)
            return false;
        g_autofree char *text = g_strndup(quoted + 1, strlen(quoted) - 2);
        constant->text = g_intern_string(text);
        constant->name = cursor_first_word(inner);
        return true;
    }
    if (!cursor_constant(expression, &constant->number))
        return false;
    constant->name =
        inner.kind == CXCursor_DeclRefExpr ? cursor_name(inner) : cursor_first_word(inner);
    return true;
}
