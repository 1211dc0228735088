#include "glossary.h"

#include "cursor.h"
#include "exposure.h"

#include <string.h>

/* A prefix that more constants share is the library's, and says nothing of what they are for. */
#define MAX_FAMILY 32
#define MAX_NESTING 16

struct Glossary {
    GPtrArray *terms;
    GHashTable *by_word;
    GHashTable *by_prefix; /* an array of Term for each prefix that ends in _ */
};

typedef struct {
    Glossary *glossary;
    const Library *library;
    const Headers *headers;
} Reading;

static void add_term(Glossary *glossary, Term term)
{
    if (term.word[0] == '_' || !api_is_code(term.name) || glossary_find(glossary, term.word))
        return;
    term.position = glossary->terms->len;
    Term *kept = g_memdup2(&term, sizeof term);
    g_ptr_array_add(glossary->terms, kept);
    g_hash_table_insert(glossary->by_word, (char *)term.word, kept);
    for (const char *at = term.word; (at = strchr(at, '_')); at++) {
        g_autofree char *prefix = g_strndup(term.word, (size_t)(at - term.word));
        GPtrArray *family = g_hash_table_lookup(glossary->by_prefix, prefix);
        if (!family) {
            family = g_ptr_array_new();
            g_hash_table_insert(glossary->by_prefix, g_steal_pointer(&prefix), family);
        }
        g_ptr_array_add(family, kept);
    }
}

static bool read_value(CXCursor cursor, CXCursor parent, Term *term)
{
    if (cursor.kind == CXCursor_EnumConstantDecl) {
        CXType type = clang_getCanonicalType(clang_getCursorType(parent));
        term->enumeration = cursor_spell(type);
        term->is_scoped = clang_EnumDecl_isScoped(parent);
        term->number = clang_getEnumConstantDeclValue(cursor);
        return true;
    }
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    return cursor.kind == CXCursor_VarDecl && clang_isConstQualifiedType(type) &&
           type.kind != CXType_Enum &&
           cursor_constant(clang_Cursor_getVarDeclInitializer(cursor), &term->number);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, void *context)
{
    const Reading *reading = context;
    if (!clang_isDeclaration(cursor.kind) || cursor_is_system(cursor))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_EnumDecl ? exposure_is_public(cursor)
                                         : exposure_is_open_scope(cursor))
        return CXChildVisit_Recurse;
    Term term = {0};
    if (!read_value(cursor, parent, &term) || !exposure_is_public(cursor))
        return CXChildVisit_Continue;
    term.word = cursor_name(cursor);
    term.name = reading->library->is_cpp ? cursor_qualified_name(cursor) : term.word;
    term.file = cursor_file(cursor, &term.line);
    if (g_hash_table_contains(reading->headers->public, term.file))
        add_term(reading->glossary, term);
    return CXChildVisit_Continue;
}

/* The last of an operator's occurrences outside parentheses that has an operand before it. */
static const Token *find_operator(Span span, const char *mark)
{
    int depth = 0;
    for (const Token *at = span.end - 1; at > span.first; at--) {
        depth += token_is(at, ")") - token_is(at, "(");
        if (depth == 0 && token_is(at, mark) &&
            (at[-1].kind != TOKEN_MARK || token_is(at - 1, ")")))
            return at;
    }
    return NULL;
}

static guint64 apply(char mark, guint64 a, guint64 b)
{
    switch (mark) {
    case '|':
        return a | b;
    case '<':
        return b < 64 ? a << b : 0;
    case '+':
        return a + b;
    case '-':
        return a - b;
    default:
        return a * b;
    }
}

/* It knows only what flags and limits are commonly written with. */
static bool evaluate(const Glossary *glossary, Span span, int nesting, gint64 *number)
{
    static const char *const loosest_first[] = {"|", "<<", "+", "-", "*"};
    span = span_unwrap(span);
    if (span.first >= span.end || nesting == MAX_NESTING)
        return false;
    if (span.first + 1 == span.end) {
        const Term *term = glossary_find(glossary, token_text(span.first));
        *number = term ? term->number : 0;
        return term ? !term->is_scoped && term->name == term->word
                    : token_number(span.first, number);
    }
    gint64 right = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(loosest_first); i++) {
        const Token *mark = find_operator(span, loosest_first[i]);
        if (!mark)
            continue;
        bool is_known = evaluate(glossary, (Span){span.first, mark}, nesting + 1, number) &&
                        evaluate(glossary, (Span){mark + 1, span.end}, nesting + 1, &right);
        *number = (gint64)apply(*mark->start, (guint64)*number, (guint64)right);
        return is_known;
    }
    bool is_known = token_is(span.first, "-") &&
                    evaluate(glossary, (Span){span.first + 1, span.end}, nesting + 1, &right);
    *number = (gint64)apply('-', 0, (guint64)right);
    return is_known;
}

Glossary *glossary_new(const Library *library, const Headers *headers, const GPtrArray *macros)
{
    Glossary *glossary = g_new(Glossary, 1);
    *glossary = (Glossary){
        g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
    };
    if (headers->unit)
        clang_visitChildren(clang_getTranslationUnitCursor(headers->unit), visit,
                            &(Reading){glossary, library, headers});
    for (guint i = 0; i < macros->len; i++) {
        const Macro *macro = macros->pdata[i];
        Term term = {macro->name, macro->name, .file = macro->file, .line = macro->line};
        Span body = tokens_span(macro->tokens);
        body.first++;
        if (!macro->is_function_like && evaluate(glossary, body, 0, &term.number))
            add_term(glossary, term);
    }
    return glossary;
}

void glossary_free(Glossary *glossary)
{
    g_hash_table_unref(glossary->by_prefix);
    g_hash_table_unref(glossary->by_word);
    g_ptr_array_unref(glossary->terms);
    g_free(glossary);
}

const Term *glossary_find(const Glossary *glossary, const char *word)
{
    return g_hash_table_lookup(glossary->by_word, word);
}

/* Whether the term at a position is in one block with the next. */
static bool is_joined(const Glossary *glossary, guint position)
{
    if (position + 1 >= glossary->terms->len)
        return false;
    const Term *term = glossary->terms->pdata[position];
    const Term *next = glossary->terms->pdata[position + 1];
    if (term->enumeration || next->enumeration)
        return term->enumeration == next->enumeration && term->file == next->file;
    return term->file == next->file && next->line == term->line + 1;
}

GPtrArray *glossary_family(const Glossary *glossary, const Term *term)
{
    GPtrArray *family = g_ptr_array_new();
    guint first = term->position;
    while (first > 0 && term->position - first < MAX_FAMILY && is_joined(glossary, first - 1))
        first--;
    do {
        g_ptr_array_add(family, glossary->terms->pdata[first]);
    } while (family->len < 2 * MAX_FAMILY && is_joined(glossary, first++));
    if (term->enumeration)
        return family;

    for (const char *at = term->word; (at = strchr(at, '_')); at++) {
        g_autofree char *prefix = g_strndup(term->word, (size_t)(at - term->word));
        GPtrArray *sharing = g_hash_table_lookup(glossary->by_prefix, prefix);
        if (sharing->len <= MAX_FAMILY && sharing->len <= glossary->terms->len / 2) {
            g_ptr_array_extend(family, sharing, NULL, NULL);
            break;
        }
    }
    return family;
}
