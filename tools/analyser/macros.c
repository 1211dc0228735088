#include "macros.h"

#include "apimodel/name.h"
#include "cursor.h"

#include <string.h>

typedef struct {
    const Headers *headers;
    GPtrArray *macros;
    GHashTable *read_files;
    GHashTable *removals;       /* by name, where in its file's text the last #undef is */
    GHashTable *removing_files; /* by name, that file's text */
} Search;

static void free_macro(void *macro)
{
    g_array_unref(((Macro *)macro)->tokens);
    g_free(macro);
}

/* libclang records no #undef, so the text must tell. One that is never reached costs one macro. */
static void note_removals(Search *search, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), "undef", 5)); at += 5) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        g_autoptr(GArray) tokens = tokens_split(at, (size_t)((line_end ? line_end : end) - at));
        const Token *first = tokens_span(tokens).first;
        if (!token_is(first, "undef") || first[1].kind != TOKEN_WORD)
            continue;
        g_hash_table_insert(search->removals, (char *)token_text(first + 1), (char *)at);
        g_hash_table_insert(search->removing_files, (char *)token_text(first + 1), (char *)text);
    }
}

static void read_file(CXFile file, CXSourceLocation *stack G_GNUC_UNUSED, unsigned height,
                      void *context)
{
    Search *search = context;
    CXTranslationUnit unit = search->headers->unit;
    size_t size = 0;
    const char *text = clang_getFileContents(unit, file, &size);
    if (height && text &&
        !clang_Location_isInSystemHeader(clang_getLocationForOffset(unit, file, 0)) &&
        g_hash_table_add(search->read_files, (char *)text))
        note_removals(search, text, size);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *context)
{
    Search *search = context;
    if (cursor.kind != CXCursor_MacroDefinition || cursor_is_system(cursor))
        return CXChildVisit_Continue;
    Macro macro = {cursor_name(cursor)};
    macro.file = cursor_file(cursor, &macro.line);
    if (!g_hash_table_contains(search->headers->public, macro.file))
        return CXChildVisit_Continue;

    CXFile file = NULL;
    unsigned start = 0;
    unsigned end = 0;
    size_t size = 0;
    CXSourceRange extent = clang_getCursorExtent(cursor);
    clang_getFileLocation(clang_getRangeStart(extent), &file, NULL, NULL, &start);
    clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    const char *text = clang_getFileContents(search->headers->unit, file, &size);
    const char *removal = g_hash_table_lookup(search->removals, macro.name);
    if (!text || start >= end || end > size ||
        (removal && (g_hash_table_lookup(search->removing_files, macro.name) != text ||
                     removal > text + start)))
        return CXChildVisit_Continue;

    macro.tokens = tokens_split(text + start, end - start);
    const Token *name = tokens_span(macro.tokens).first;
    macro.is_function_like = name->kind == TOKEN_WORD && token_is(name + 1, "(") &&
                             name[1].start == name->start + name->length;
    g_ptr_array_add(search->macros, g_memdup2(&macro, sizeof macro));
    return CXChildVisit_Continue;
}

GPtrArray *macros_collect(const Headers *headers)
{
    g_autoptr(GHashTable) read_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) removals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) removing_files = g_hash_table_new(NULL, NULL);
    Search search = {headers, g_ptr_array_new_with_free_func(free_macro), read_files, removals,
                     removing_files};
    if (headers->unit) {
        clang_getInclusions(headers->unit, read_file, &search);
        clang_visitChildren(clang_getTranslationUnitCursor(headers->unit), visit, &search);
    }
    return search.macros;
}

static int parameter_at(const Wrapper *wrapper, const Token *token)
{
    for (int i = 0; i < wrapper->arity; i++) {
        if (token_is(token, wrapper->names[i]))
            return i;
    }
    return -1;
}

/* A parameter may be measured, as in strlen(text) or sizeof(*object). Any other use is unclear. */
static bool read_own_argument(Wrapper *wrapper, Span argument)
{
    bool has_size = false;
    for (const Token *at = argument.first; at < argument.end; at++) {
        has_size |= token_is(at, "sizeof");
        wrapper->adds_check |= has_size || name_has(token_text(at), WORDS_VERSION);
        if (parameter_at(wrapper, at) < 0)
            continue;
        const Token *before = at - 1;
        while (token_is(before, "("))
            before--;
        if (!token_is(before, "strlen") && !(has_size && token_is(before, "*")))
            return false;
    }
    return true;
}

static bool read_arguments(Wrapper *wrapper, const Span *arguments)
{
    int forwarded = 0;
    for (int i = 0; i < wrapper->callee_arity; i++) {
        Span bare = span_unwrap(arguments[i]);
        int parameter = bare.end - bare.first == 1 ? parameter_at(wrapper, bare.first) : -1;
        if (parameter < 0 ? !read_own_argument(wrapper, arguments[i])
                          : wrapper->positions[parameter] >= 0)
            return false;
        if (parameter >= 0) {
            wrapper->positions[parameter] = i;
            forwarded++;
        }
    }
    return forwarded == wrapper->arity;
}

bool macro_as_wrapper(const Macro *macro, Wrapper *wrapper)
{
    Span all = tokens_span(macro->tokens);
    Span list[API_MAX_PARAMETERS];
    const Token *close = NULL;
    *wrapper = (Wrapper){0};
    if (!macro->is_function_like ||
        (wrapper->arity = tokens_arguments(all.first + 1, list, API_MAX_PARAMETERS, &close)) < 0)
        return false;
    for (int i = 0; i < wrapper->arity; i++) {
        if (list[i].end - list[i].first != 1 || list[i].first->kind != TOKEN_WORD)
            return false;
        wrapper->names[i] = token_text(list[i].first);
        wrapper->positions[i] = -1;
    }

    /* A cast of the result is not taken off, since the macro would then have another type. */
    Span body = {close + 1, all.end};
    while (token_is(body.first, "(") && tokens_arguments(body.first, list, 1, &close) == 1 &&
           close + 1 == body.end)
        body = list[0];
    if (body.first->kind != TOKEN_WORD || !token_is(body.first + 1, "("))
        return false;
    wrapper->callee = token_text(body.first);
    wrapper->callee_arity = tokens_arguments(body.first + 1, list, API_MAX_PARAMETERS, &close);
    return wrapper->callee_arity >= 0 && close + 1 == body.end && read_arguments(wrapper, list);
}
