#include "exposure.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "cursor.h"

#include <string.h>

bool exposure_is_private_name(const char *name)
{
    return name[0] == '_' || name_has(name, WORDS_PRIVATE);
}

bool exposure_is_allowed(CXCursor cursor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(cursor);
    return access != CX_CXXPrivate && access != CX_CXXProtected &&
           clang_getCursorAvailability(cursor) != CXAvailability_NotAvailable;
}

bool exposure_is_public(CXCursor cursor)
{
    return exposure_is_allowed(cursor) && !exposure_is_private_name(cursor_name(cursor));
}

bool exposure_is_open_scope(CXCursor cursor)
{
    return cursor_is_scope(cursor) && cursor.kind != CXCursor_ClassTemplate &&
           !cursor_is_instance(cursor) && !clang_Cursor_isAnonymous(cursor) &&
           exposure_is_public(cursor);
}

bool exposure_is_callable_name(const char *name)
{
    if (!g_str_has_prefix(name, "operator"))
        return !g_str_equal(name, "main");
    const char *sign = name + strlen("operator");
    return !*sign || g_ascii_isalnum(*sign) || *sign == '_' ||
           g_strv_contains(STRINGS("[]", "()", "<<", ">>", "==", "!=", "<", ">", "<=", ">="), sign);
}
