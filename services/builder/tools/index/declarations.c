#include "declarations.h"

#include "apimodel/name.h"
#include "base/text.h"
#include "cursor.h"
#include "types.h"

#include <string.h>

#define MAX_COMMENT_CHARACTERS 2000

typedef struct {
    const Library *library;
    const Headers *headers;
    Api *api;
    GPtrArray *keys;
    GHashTable *seen;
} Collection;

static bool is_private_name(const char *name)
{
    return name[0] == '_' || name_has(name, "internal* private priv impl detail details");
}

static bool is_accessible(CXCursor cursor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(cursor);
    return access != CX_CXXPrivate && access != CX_CXXProtected &&
           clang_getCursorAvailability(cursor) != CXAvailability_NotAvailable;
}

static bool is_linkable(const Library *library, CXCursor function)
{
    return !clang_Cursor_isNull(clang_getCursorDefinition(function)) ||
           g_hash_table_contains(library->exported,
                                 cursor_text(clang_Cursor_getMangling(function)));
}

static enum CXChildVisitResult find_external(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                             void *files)
{
    int line = 0;
    if (cursor.kind == CXCursor_FunctionDecl && !cursor_is_system(cursor) &&
        (clang_getCursorLinkage(cursor) == CXLinkage_External || !clang_isCursorDefinition(cursor)))
        g_hash_table_add(files, (char *)cursor_file(cursor, &line));
    return cursor_is_scope(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/*
 * A header that holds its own implementation declares its API first. A static function there that
 * is neither so declared nor inline is one of its helpers.
 */
static bool is_helper(CXCursor function, GHashTable *declaring_files, const char *file)
{
    return clang_getCursorLinkage(function) == CXLinkage_Internal &&
           clang_isCursorDefinition(function) && !clang_Cursor_isFunctionInlined(function) &&
           g_hash_table_contains(declaring_files, file);
}

static const char *comment_of(Api *api, CXCursor cursor)
{
    g_autofree char *raw = text_printable(cursor_text(clang_Cursor_getRawCommentText(cursor)), -1,
                                          MAX_COMMENT_CHARACTERS);
    g_autoptr(GRegex) markers = g_regex_new("(\\s|/\\*+[!<]*|\\*+/|//+[!<]*|^[ \\t]*\\*+(?!/))+",
                                            G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(markers, raw, -1, 0, " ", 0, NULL);
    return api_text(api, plain ? g_strstrip(plain) : "");
}

static const char *prototype_of(Api *api, CXCursor cursor, const ApiFunction *function)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (function->form != FORM_CONSTRUCTOR) {
        g_string_append(text,
                        cursor_text(clang_getTypeSpelling(clang_getCursorResultType(cursor))));
        if (!strchr("*&", text->str[text->len - 1]))
            g_string_append_c(text, ' ');
    }
    g_string_append_printf(text, "%s(", function->name);
    for (int i = 0; i < api_arity(function); i++) {
        CXCursor parameter = clang_Cursor_getArgument(cursor, (unsigned)i);
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               cursor_text(clang_getCursorPrettyPrinted(parameter, NULL)));
    }
    g_string_append(text, function->is_variadic ? ", ...)" : ")");
    if (clang_CXXMethod_isConst(cursor))
        g_string_append(text, " const");
    return api_text(api, text->str);
}

static void add_parameter(Api *api, ApiFunction *function, CXCursor cursor)
{
    ApiParameter *parameter = api_add_parameter(api, function);
    if (api_is_code(cursor_name(cursor)))
        parameter->name = cursor_name(cursor);
    types_describe(api, clang_getCursorType(cursor), &parameter->type);
    parameter->has_default = !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
}

static void add_function(Collection *collection, CXCursor cursor, const char *file, int line)
{
    Api *api = collection->api;
    ApiFunction *function = api_add_function(api);
    g_ptr_array_add(collection->keys, (char *)cursor_key(cursor));
    function->name = cursor_qualified_name(cursor);
    function->file = library_relative(collection->library, file);
    function->line = line;
    function->include = GPOINTER_TO_INT(g_hash_table_lookup(collection->headers->public, file));
    function->comment = comment_of(api, cursor);
    function->is_variadic =
        clang_getCursorType(cursor).kind == CXType_FunctionProto && clang_Cursor_isVariadic(cursor);

    if (cursor.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(cursor)) {
        function->form = cursor.kind == CXCursor_Constructor ? FORM_CONSTRUCTOR : FORM_METHOD;
        function->receiver =
            types_add_record(api, clang_getCursorType(clang_getCursorSemanticParent(cursor)));
    }
    types_describe(api, clang_getCursorResultType(cursor), &function->result);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        add_parameter(api, function, clang_Cursor_getArgument(cursor, (unsigned)i));
    function->prototype = prototype_of(api, cursor, function);
}

static bool is_callable(CXCursor cursor, CXCursor parent)
{
    bool in_class = parent.kind == CXCursor_ClassDecl || parent.kind == CXCursor_StructDecl;
    bool is_member = cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor;
    if (cursor.kind != CXCursor_FunctionDecl && !(is_member && in_class))
        return false;
    if (cursor.kind == CXCursor_Constructor && clang_CXXRecord_isAbstract(parent))
        return false;
    const char *name = cursor_name(cursor);
    return !g_regex_match_simple("^(operator\\b|main$)", name, G_REGEX_RAW, 0) &&
           api_is_code(cursor_qualified_name(cursor)) &&
           clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)) &&
           clang_Cursor_getNumArguments(cursor) <= API_MAX_PARAMETERS;
}

static void collect(Collection *collection, CXCursor scope, GHashTable *declaring_files)
{
    g_autoptr(GArray) children = cursor_children(scope);
    for (guint i = 0; i < children->len; i++) {
        CXCursor cursor = g_array_index(children, CXCursor, i);
        if (cursor_is_system(cursor) || !is_accessible(cursor) ||
            is_private_name(cursor_name(cursor)))
            continue;
        bool is_template = cursor.kind == CXCursor_ClassTemplate ||
                           !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor));
        if (cursor_is_scope(cursor) && !is_template && !clang_Cursor_isAnonymous(cursor))
            collect(collection, cursor, declaring_files);
        if (!is_callable(cursor, scope))
            continue;

        int line = 0;
        const char *file = cursor_file(cursor, &line);
        if (g_hash_table_contains(collection->headers->public, file) &&
            !is_helper(cursor, declaring_files, file) && is_linkable(collection->library, cursor) &&
            g_hash_table_add(collection->seen, (char *)cursor_key(cursor)))
            add_function(collection, cursor, file, line);
    }
}

GPtrArray *declarations_collect(const Library *library, const Headers *headers, Api *api)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Collection collection = {library, headers, api, g_ptr_array_new(), seen};
    if (headers->unit) {
        CXCursor top = clang_getTranslationUnitCursor(headers->unit);
        g_autoptr(GHashTable) declaring_files = g_hash_table_new(NULL, NULL);
        clang_visitChildren(top, find_external, declaring_files);
        collect(&collection, top, declaring_files);
    }
    return collection.keys;
}
