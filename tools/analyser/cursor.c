#include "cursor.h"

const char *cursor_text(CXString string)
{
    const char *text = clang_getCString(string);
    const char *interned = g_intern_string(text ? text : "");
    clang_disposeString(string);
    return interned;
}

const char *cursor_name(CXCursor cursor)
{
    return cursor_text(clang_getCursorSpelling(cursor));
}

const char *cursor_spell(CXType type)
{
    return cursor_text(clang_getTypeSpelling(type));
}

const char *cursor_qualified_name(CXCursor cursor)
{
    g_autoptr(GString) name = g_string_new(cursor_name(cursor));
    for (CXCursor scope = clang_getCursorSemanticParent(cursor); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope)) {
        bool is_transparent =
            scope.kind == CXCursor_LinkageSpec || scope.kind == CXCursor_UnexposedDecl ||
            clang_Cursor_isAnonymous(scope) || clang_Cursor_isInlineNamespace(scope) ||
            (scope.kind == CXCursor_EnumDecl && !clang_EnumDecl_isScoped(scope));
        if (cursor_is_instance(scope) && clang_getCursorType(scope).kind == CXType_Record) {
            g_string_prepend(g_string_prepend(name, "::"),
                             cursor_spell(clang_getCursorType(scope)));
            break;
        }
        if (!is_transparent)
            g_string_prepend(g_string_prepend(name, "::"), cursor_name(scope));
    }
    return g_intern_string(name->str);
}

bool cursor_is_instance(CXCursor cursor)
{
    return !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor));
}

CXCursor cursor_pattern(CXCursor cursor)
{
    while (cursor_is_instance(cursor))
        cursor = clang_getSpecializedCursorTemplate(cursor);
    return cursor;
}

const char *cursor_key(CXCursor cursor)
{
    return cursor_text(clang_getCursorUSR(cursor_pattern(cursor)));
}

static enum CXChildVisitResult collect(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *array)
{
    g_array_append_val((GArray *)array, child);
    return CXChildVisit_Continue;
}

GArray *cursor_children(CXCursor cursor)
{
    GArray *children = g_array_new(false, false, sizeof(CXCursor));
    clang_visitChildren(cursor, collect, children);
    return children;
}

GArray *cursor_parameters(CXCursor declaration)
{
    GArray *children = cursor_children(declaration);
    for (guint i = children->len; i-- > 0;) {
        if (g_array_index(children, CXCursor, i).kind != CXCursor_ParmDecl)
            g_array_remove_index(children, i);
    }
    return children;
}

static enum CXChildVisitResult keep_first(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *kept)
{
    *(CXCursor *)kept = child;
    return CXChildVisit_Break;
}

CXCursor cursor_first_child(CXCursor cursor)
{
    CXCursor child = clang_getNullCursor();
    clang_visitChildren(cursor, keep_first, &child);
    return child;
}

static enum CXChildVisitResult keep_last(CXCursor child, CXCursor parent G_GNUC_UNUSED, void *kept)
{
    *(CXCursor *)kept = child;
    return CXChildVisit_Continue;
}

CXCursor cursor_last_child(CXCursor cursor)
{
    CXCursor child = clang_getNullCursor();
    clang_visitChildren(cursor, keep_last, &child);
    return child;
}

static bool is_wrapper(CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr: /* implicit conversions */
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXFunctionalCastExpr:
        return true;
    default:
        return false;
    }
}

CXCursor cursor_unwrap(CXCursor expression)
{
    while (is_wrapper(expression)) {
        CXCursor inner = cursor_last_child(expression);
        if (!clang_isExpression(inner.kind))
            break;
        expression = inner;
    }
    return expression;
}

bool cursor_is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

bool cursor_is_scope(CXCursor cursor)
{
    return cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
           cursor.kind == CXCursor_UnexposedDecl || cursor.kind == CXCursor_StructDecl ||
           cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

bool cursor_is_system(CXCursor cursor)
{
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

bool cursor_fails_assertion(CXCursor cursor)
{
    cursor = cursor_unwrap(cursor);
    return cursor.kind == CXCursor_CallExpr && g_str_has_prefix(cursor_name(cursor), "__assert");
}

bool cursor_is_pointer(CXCursor expression)
{
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(expression)).kind;
    return kind == CXType_Pointer || kind == CXType_ConstantArray || kind == CXType_IncompleteArray;
}

bool cursor_is_integral(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_Enum || (kind >= CXType_Bool && kind <= CXType_LongLong);
}

bool cursor_constant(CXCursor expression, gint64 *value)
{
    /* Evaluating is costly, and the type rules most expressions out. */
    if (!cursor_is_integral(clang_getCursorType(expression)))
        return false;
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return false;
    bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_integer;
}

const char *cursor_first_word(CXCursor cursor)
{
    CXFile file = NULL;
    unsigned start = 0;
    CXSourceLocation location = clang_getRangeStart(clang_getCursorExtent(cursor));
    clang_getFileLocation(location, &file, NULL, NULL, &start);
    size_t size = 0;
    const char *text =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, &size) : NULL;
    size_t end = start;
    while (text && end < size && (g_ascii_isalnum(text[end]) || text[end] == '_'))
        end++;
    if (end == start || g_ascii_isdigit(text[start]))
        return NULL;
    g_autofree char *word = g_strndup(text + start, end - start);
    return g_intern_string(word);
}

const char *cursor_file_path(CXFile file)
{
    const char *real = file ? cursor_text(clang_File_tryGetRealPathName(file)) : "";
    return *real || !file ? real : cursor_text(clang_getFileName(file));
}

const char *cursor_file(CXCursor cursor, int *line)
{
    CXFile file = NULL;
    unsigned number = 0;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &number, NULL, NULL);
    *line = (int)number;
    return cursor_file_path(file);
}
