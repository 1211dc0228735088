#include "probe.h"

#include "cursor.h"
#include "visibility.h"

#include <string.h>

#define MAX_ALIASES 8
#define MAX_CALLS 400

typedef struct {
    const Headers *headers;
    GString *source;
    GPtrArray *arguments;
    GArray *aliases;
    GHashTable *seen; /* the cursor_key of templates */
    int calls;
} Probe;

G_GNUC_PRINTF(3, 4)
static void add_line(Probe *probe, const char *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(probe->source, format, values);
    va_end(values);
    g_string_append_c(probe->source, '\n');
    g_ptr_array_add(probe->arguments, (char *)arguments);
}

static bool mentions(const char *spelling, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *word = g_strdup_printf("\\b%s\\b", escaped);
    return g_regex_match_simple(word, spelling, G_REGEX_RAW, 0);
}

/* The template's first parameter, if it is a type. Else "". */
static const char *type_parameter(CXCursor function)
{
    CXCursor first = cursor_first_child(function);
    return first.kind == CXCursor_TemplateTypeParameter ? cursor_name(first) : "";
}

/*
 * Writes the arguments that a call needs, with a string for one of the type that is to be deduced.
 * Returns how many those are, or -1 if a parameter has that type in some other way.
 */
static int write_arguments(CXCursor function, GString *list)
{
    const char *deduced = type_parameter(function);
    int strings = 0;
    g_autoptr(GArray) parameters = cursor_parameters(function);
    for (guint i = 0; i < parameters->len; i++) {
        CXCursor parameter = g_array_index(parameters, CXCursor, i);
        if (!clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(parameter)))
            break;
        CXType type = clang_getCursorType(parameter);
        CXType bare = clang_getNonReferenceType(type);
        const char *canonical = cursor_spell(clang_getCanonicalType(bare));
        g_string_append(list, i ? ", " : "");
        if (cursor_spell(clang_getUnqualifiedType(bare)) == deduced) {
            bool is_set = type.kind == CXType_LValueReference && !clang_isConstQualifiedType(bare);
            g_string_append_printf(list, "sherpa_any<%sstd::string>()", is_set ? "" : "const ");
            strings++;
        } else if (*deduced && mentions(cursor_spell(type), deduced)) {
            return -1;
        } else if (strstr(canonical, "type-parameter") || !api_is_code(canonical)) {
            g_string_append(list, PROBE_STAND_IN "()");
        } else {
            g_string_append_printf(list, "sherpa_any<%s>()", canonical);
        }
    }
    return strings;
}

static void add_call(Probe *probe, const char *callee, const char *arguments, const char *list)
{
    if (probe->calls++ < MAX_CALLS)
        add_line(probe, arguments, "void " PROBE_PREFIX "%u() { %s%s(%s); }", probe->arguments->len,
                 callee, arguments, list);
}

static char *member_of(const char *owner, CXCursor method)
{
    return g_strdup_printf("sherpa_any<%s%s>().%s", clang_CXXMethod_isConst(method) ? "const " : "",
                           owner, cursor_name(method));
}

/* `owner` spells the class of a member, and is NULL for any other function. */
static void add_template(Probe *probe, CXCursor function, const char *owner)
{
    enum CXCursorKind kind = clang_getTemplateCursorKind(function);
    bool constructs = kind == CXCursor_Constructor;
    if (!*type_parameter(function) || !visibility_is_public(function) ||
        (!owner && kind != CXCursor_FunctionDecl) || kind == CXCursor_ConversionFunction ||
        !visibility_is_callable_name(cursor_name(function)) ||
        !g_hash_table_add(probe->seen, (char *)cursor_key(function)))
        return;

    g_autofree char *callee = constructs ? g_strconcat("new ", owner, NULL)
                              : owner    ? member_of(owner, function)
                                         : g_strdup(cursor_qualified_name(function));
    g_autoptr(GString) list = g_string_new(NULL);
    int strings = write_arguments(function, list);
    if (strings == 1)
        add_call(probe, callee, "", list->str);
    if (strings != 0 || constructs || clang_getCursorResultType(function).kind == CXType_Void ||
        g_str_has_prefix(cursor_name(function), "operator"))
        return;
    static const char *const results[] = {"<int>", "<double>", "<std::string>"};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        add_call(probe, callee, results[i], list->str);
}

/* Only a call gives a method of an instance its body, which shows how much it reaches. */
static void add_method(Probe *probe, CXCursor method, const char *owner)
{
    g_autofree char *callee = member_of(owner, method);
    g_autoptr(GString) list = g_string_new(NULL);
    if (write_arguments(method, list) == 0)
        add_call(probe, callee, "", list->str);
}

static bool is_plain_method(CXCursor member)
{
    return member.kind == CXCursor_CXXMethod && visibility_is_public(member) &&
           visibility_is_callable_name(cursor_name(member));
}

static void add_members(Probe *probe, CXCursor pattern, const char *alias)
{
    g_autoptr(GArray) members = cursor_children(pattern);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    guint number = probe->aliases->len;
    add_line(probe, "", "using SherpaBase%u = %s;", number, alias);
    add_line(probe, "", "struct " PROBE_PREFIX "class%u : SherpaBase%u {", number, number);
    add_line(probe, "", "using SherpaBase%u::SherpaBase%u;", number, number);
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (is_plain_method(member) && g_hash_table_add(named, (char *)cursor_name(member)))
            add_line(probe, "", "using SherpaBase%u::%s;", number, cursor_name(member));
    }
    add_line(probe, "", "};");
    for (guint i = 0; i < members->len; i++) {
        CXCursor member = g_array_index(members, CXCursor, i);
        if (member.kind == CXCursor_FunctionTemplate)
            add_template(probe, member, alias);
        else if (is_plain_method(member))
            add_method(probe, member, alias);
    }
}

/* Further aliases of one template would only have the same code called again. */
static void add_alias(Probe *probe, CXCursor cursor)
{
    CXType type = clang_getCanonicalType(clang_getTypedefDeclUnderlyingType(cursor));
    CXCursor instance = clang_getTypeDeclaration(type);
    CXCursor pattern = clang_getCursorDefinition(cursor_pattern(instance));
    Alias alias = {cursor_qualified_name(cursor), cursor_spell(type)};
    if (type.kind != CXType_Record || clang_isConstQualifiedType(type) ||
        !cursor_is_instance(instance) || clang_Cursor_isNull(pattern) ||
        cursor_is_system(pattern) || !visibility_is_public(cursor) || !api_is_code(alias.name) ||
        probe->aliases->len == MAX_ALIASES ||
        !g_hash_table_add(probe->seen, (char *)cursor_key(pattern)))
        return;
    g_array_append_val(probe->aliases, alias);
    add_members(probe, pattern, alias.name);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, void *context)
{
    Probe *probe = context;
    if (!clang_isDeclaration(cursor.kind) || cursor_is_system(cursor))
        return CXChildVisit_Continue;
    if (visibility_is_open_scope(cursor))
        return CXChildVisit_Recurse;
    bool is_alias = cursor.kind == CXCursor_TypeAliasDecl || cursor.kind == CXCursor_TypedefDecl;
    int line = 0;
    if ((!is_alias && cursor.kind != CXCursor_FunctionTemplate) ||
        !g_hash_table_contains(probe->headers->public, cursor_file(cursor, &line)))
        return CXChildVisit_Continue;

    bool in_class = parent.kind == CXCursor_ClassDecl || parent.kind == CXCursor_StructDecl;
    if (!is_alias)
        add_template(probe, cursor, in_class ? cursor_spell(clang_getCursorType(parent)) : NULL);
    else if (!in_class)
        add_alias(probe, cursor);
    return CXChildVisit_Continue;
}

char *probe_write(const Headers *headers, const Api *api, GArray *aliases, GPtrArray *arguments)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Probe probe = {headers, g_string_new(NULL), arguments, aliases, seen};
    for (guint i = 0; i < api->prelude->len; i++)
        add_line(&probe, "", "#include <%s>", (char *)api->prelude->pdata[i]);
    for (guint i = 0; i < api->includes->len; i++)
        add_line(&probe, "", "#include \"%s\"", (char *)api->includes->pdata[i]);
    add_line(&probe, "", "template <class T> T &sherpa_any();");
    add_line(&probe, "", "struct " PROBE_STAND_IN " { template <class T> operator T &() const; };");

    clang_visitChildren(clang_getTranslationUnitCursor(headers->unit), visit, &probe);
    return g_string_free(probe.source, probe.calls == 0 && aliases->len == 0);
}
