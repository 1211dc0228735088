#include "visibility.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "cursor.h"

#include <string.h>

bool visibility_is_private_name(const char *name)
{
    return name[0] == '_' || name_has(name, WORDS_PRIVATE);
}

bool visibility_is_allowed(CXCursor cursor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(cursor);
    return access != CX_CXXPrivate && access != CX_CXXProtected &&
           clang_getCursorAvailability(cursor) != CXAvailability_NotAvailable;
}

bool visibility_is_public(CXCursor cursor)
{
    return visibility_is_allowed(cursor) && !visibility_is_private_name(cursor_name(cursor));
}

bool visibility_is_open_scope(CXCursor cursor)
{
    return cursor_is_scope(cursor) && cursor.kind != CXCursor_ClassTemplate &&
           !cursor_is_instance(cursor) && !clang_Cursor_isAnonymous(cursor) &&
           visibility_is_public(cursor);
}

bool visibility_is_callable_name(const char *name)
{
    if (!g_str_has_prefix(name, "operator"))
        return !g_str_equal(name, "main");
    const char *sign = name + strlen("operator");
    return !*sign || g_ascii_isalnum(*sign) || *sign == '_' ||
           g_strv_contains(STRINGS("[]", "()", "<<", ">>", "==", "!=", "<", ">", "<=", ">="), sign);
}
