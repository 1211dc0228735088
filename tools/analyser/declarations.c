#include "declarations.h"

#include "base/text.h"
#include "comments.h"
#include "cursor.h"
#include "types.h"
#include "visibility.h"

#include <string.h>

#define MAX_COMMENT_CHARACTERS 2000

typedef struct {
    const Library *library;
    const Headers *headers;
    Api *api;
    GPtrArray *declared;
    GHashTable *seen;
    GRegex *markers; /* of comments */
    GHashTable *declaring_files;
    GArray *callables; /* CXCursor: all that can be linked, even under a private name */
} Collection;

static bool is_linkable(const Library *library, CXCursor function)
{
    return !clang_Cursor_isNull(clang_getCursorDefinition(function)) ||
           clang_CXXMethod_isPureVirtual(function) ||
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

static const char *comment_of(const Collection *collection, CXCursor cursor)
{
    g_autofree char *raw = text_printable(comments_find(cursor), -1, MAX_COMMENT_CHARACTERS);
    g_autofree char *plain = g_regex_replace_literal(collection->markers, raw, -1, 0, " ", 0, NULL);
    return api_text(collection->api, plain ? g_strstrip(plain) : "");
}

static const char *prototype_of(Api *api, CXCursor cursor, const Declared *declared)
{
    const ApiFunction *function = declared->function;
    g_autoptr(GString) text = g_string_new(NULL);
    if (function->form != FORM_CONSTRUCTOR) {
        g_string_append(text, cursor_spell(clang_getCursorResultType(cursor)));
        if (!strchr("*&", text->str[text->len - 1]))
            g_string_append_c(text, ' ');
    }
    g_string_append_printf(text, "%s(", function->name);
    for (int i = 0; i < api_arity(function); i++) {
        CXCursor parameter = clang_Cursor_getArgument(cursor, declared->positions[i]);
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               cursor_text(clang_getCursorPrettyPrinted(parameter, NULL)));
    }
    g_string_append(text, function->is_variadic ? ", ...)" : ")");
    if (clang_CXXMethod_isConst(cursor))
        g_string_append(text, " const");
    return api_text(api, text->str);
}

static void add_parameter(Api *api, Declared *declared, CXCursor callee, int position)
{
    CXCursor cursor = clang_Cursor_getArgument(callee, (unsigned)position);
    ConstantArgument preset = {declared->key, (guint)api_arity(declared->function)};
    declared->positions[preset.position] = (guint8)position;
    ApiParameter *parameter = api_add_parameter(api, declared->function);
    if (api_is_code(cursor_name(cursor)))
        parameter->name = cursor_name(cursor);
    types_describe_variable(api, cursor, &parameter->type);

    /* An instance gets its default arguments only where a call leaves them out. */
    g_autoptr(GArray) written =
        cursor_is_instance(callee) ? cursor_parameters(cursor_pattern(callee)) : NULL;
    if (written && (guint)position < written->len)
        cursor = g_array_index(written, CXCursor, position);
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(cursor);
    parameter->has_default = !clang_Cursor_isNull(initialiser) && !declared->function->is_macro;
    if (parameter->has_default && constant_of(initialiser, &preset.constant))
        g_array_append_val(declared->defaults, preset);
}

/* Adds a function with the result of `cursor`, and as yet no parameters. */
static Declared *declare(Collection *collection, CXCursor cursor, const char *name,
                         const char *file, int line)
{
    ApiFunction *function = api_add_function(collection->api);
    function->name = name;
    function->file = library_relative(collection->library, file);
    function->line = line;
    function->include = GPOINTER_TO_INT(g_hash_table_lookup(collection->headers->public, file));
    function->comment = comment_of(collection, cursor);
    types_describe(collection->api, clang_getCursorResultType(cursor), &function->result);

    Declared *declared = g_new(Declared, 1);
    *declared = (Declared){function, cursor_key(cursor),
                           .defaults = g_array_new(false, false, sizeof(ConstantArgument))};
    g_ptr_array_add(collection->declared, declared);
    return declared;
}

static ApiFunction *add_function(Collection *collection, CXCursor cursor, const char *name)
{
    Api *api = collection->api;
    int line = 0;
    const char *file = cursor_file(cursor, &line);
    Declared *declared = declare(collection, cursor, name, file, line);
    ApiFunction *function = declared->function;
    function->is_deprecated = clang_getCursorAvailability(cursor) == CXAvailability_Deprecated;
    function->is_variadic =
        clang_getCursorType(cursor).kind == CXType_FunctionProto && clang_Cursor_isVariadic(cursor);

    if (cursor.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(cursor)) {
        function->form = cursor.kind == CXCursor_Constructor ? FORM_CONSTRUCTOR : FORM_METHOD;
        function->is_const = clang_CXXMethod_isConst(cursor);
        function->receiver =
            types_add_record(api, clang_getCursorType(clang_getCursorSemanticParent(cursor)));
    }
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        add_parameter(api, declared, cursor, i);
    function->prototype = prototype_of(api, cursor, declared);
    return function;
}

static void add_macro(Collection *collection, const Macro *macro, const Wrapper *wrapper,
                      CXCursor callee)
{
    Declared *declared = declare(collection, callee, macro->name, macro->file, macro->line);
    ApiFunction *function = declared->function;
    function->is_macro = true;
    /* The names in its body may come from any header. */
    function->include = (int)collection->api->includes->len;
    for (int i = 0; i < wrapper->arity; i++)
        add_parameter(collection->api, declared, callee, wrapper->positions[i]);
    function->prototype = prototype_of(collection->api, callee, declared);
}

static bool is_callable(CXCursor cursor, CXCursor parent)
{
    bool in_class = parent.kind == CXCursor_ClassDecl || parent.kind == CXCursor_StructDecl;
    bool is_member = cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor;
    if (cursor.kind != CXCursor_FunctionDecl && !(is_member && in_class))
        return false;
    if (cursor.kind == CXCursor_Constructor && clang_CXXRecord_isAbstract(parent))
        return false;
    return visibility_is_callable_name(cursor_name(cursor)) &&
           api_is_code(cursor_qualified_name(cursor)) &&
           clang_Cursor_getNumArguments(cursor) <= API_MAX_PARAMETERS;
}

static void find_callables(Collection *collection, CXCursor scope)
{
    g_autoptr(GArray) children = cursor_children(scope);
    for (guint i = 0; i < children->len; i++) {
        CXCursor cursor = g_array_index(children, CXCursor, i);
        if (!clang_isDeclaration(cursor.kind) || cursor_is_system(cursor) ||
            !visibility_is_allowed(cursor))
            continue;
        if (visibility_is_open_scope(cursor))
            find_callables(collection, cursor);
        if (cursor_is_instance(cursor) || !is_callable(cursor, scope))
            continue;

        int line = 0;
        const char *file = cursor_file(cursor, &line);
        if (g_hash_table_contains(collection->headers->public, file) &&
            !is_helper(cursor, collection->declaring_files, file) &&
            is_linkable(collection->library, cursor) &&
            g_hash_table_add(collection->seen, (char *)cursor_key(cursor)))
            g_array_append_val(collection->callables, cursor);
    }
}

/* The functions at file scope by name. An overloaded name is there, but stands for NULL. */
static GHashTable *name_callables(const Collection *collection)
{
    GHashTable *by_name = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < collection->callables->len; i++) {
        CXCursor *cursor = &g_array_index(collection->callables, CXCursor, i);
        char *name = (char *)cursor_qualified_name(*cursor);
        g_hash_table_insert(by_name, name, g_hash_table_contains(by_name, name) ? NULL : cursor);
    }
    return by_name;
}

static void add_all(Collection *collection, const GPtrArray *macros)
{
    g_autoptr(GHashTable) by_name = name_callables(collection);
    g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) defined = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < macros->len; i++) {
        const Macro *macro = macros->pdata[i];
        Wrapper wrapper;
        if (visibility_is_private_name(macro->name) || !macro_as_wrapper(macro, &wrapper) ||
            g_hash_table_contains(by_name, macro->name))
            continue;
        const CXCursor *callee = g_hash_table_lookup(by_name, wrapper.callee);
        if (!callee || clang_Cursor_getNumArguments(*callee) != wrapper.callee_arity ||
            !g_hash_table_add(defined, (char *)macro->name))
            continue;
        add_macro(collection, macro, &wrapper, *callee);
        if (wrapper.adds_check || g_str_has_suffix(wrapper.callee, "_"))
            g_hash_table_add(hidden, (char *)wrapper.callee);
    }
    for (guint i = 0; i < collection->callables->len; i++) {
        CXCursor cursor = g_array_index(collection->callables, CXCursor, i);
        if (visibility_is_public(cursor) &&
            !g_hash_table_contains(hidden, cursor_qualified_name(cursor)))
            add_function(collection, cursor, cursor_qualified_name(cursor));
    }
}

static void add_instances(Collection *collection, const GArray *instances)
{
    for (guint i = 0; i < instances->len; i++) {
        Instance instance = g_array_index(instances, Instance, i);
        CXCursor cursor = instance.cursor;
        bool is_defined = !clang_Cursor_isNull(clang_getCursorDefinition(cursor_pattern(cursor)));
        if (!is_callable(cursor, clang_getCursorSemanticParent(cursor)) ||
            !(is_defined || is_linkable(collection->library, cursor)))
            continue;
        g_autofree char *name =
            g_strconcat(cursor_qualified_name(cursor), instance.arguments, NULL);
        /* What makes an instance compile may be in any header. */
        add_function(collection, cursor, g_intern_string(name))->include =
            (int)collection->api->includes->len;
    }
}

static void free_declared(void *declared)
{
    g_array_unref(((Declared *)declared)->defaults);
    g_free(declared);
}

GPtrArray *declarations_collect(const Library *library, const Headers *headers,
                                const GPtrArray *macros, const Instances *instances, Api *api)
{
    GPtrArray *declared = g_ptr_array_new_with_free_func(free_declared);
    if (!headers->unit)
        return declared;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GRegex) markers = g_regex_new("(\\s|/\\*+[!<]*|\\*+/|//+[!<]*|^[ \\t]*\\*+(?!/))+",
                                            G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GHashTable) declaring_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) callables = g_array_new(false, false, sizeof(CXCursor));
    Collection collection = {library, headers,         api,      declared, seen,
                             markers, declaring_files, callables};

    CXCursor top = clang_getTranslationUnitCursor(headers->unit);
    clang_visitChildren(top, find_external, declaring_files);
    find_callables(&collection, top);
    /* Instances go first, because only their unit has the classes of aliases complete. */
    add_instances(&collection, instances->functions);
    add_all(&collection, macros);
    for (guint i = 0; i < instances->aliases->len; i++) {
        Alias alias = g_array_index(instances->aliases, Alias, i);
        api_rename_type(api, alias.spelling, alias.name);
    }
    return declared;
}
