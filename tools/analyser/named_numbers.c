#include "named_numbers.h"

#include "cursor.h"
#include "visibility.h"

#include <string.h>

/* A prefix that more constants share is the library's, and says nothing of what they are for. */
#define MAX_FAMILY 32
#define MAX_NESTING 16

struct NamedNumbers {
    GPtrArray *terms;
    GHashTable *by_word;
    GHashTable *by_prefix; /* an array of NamedNumber for each prefix that ends in _ */
};

typedef struct {
    NamedNumbers *numbers;
    const Library *library;
    const Headers *headers;
} Reading;

static void add_term(NamedNumbers *numbers, NamedNumber term)
{
    if (term.word[0] == '_' || !api_is_code(term.name) || named_numbers_find(numbers, term.word))
        return;
    term.position = numbers->terms->len;
    NamedNumber *kept = g_memdup2(&term, sizeof term);
    g_ptr_array_add(numbers->terms, kept);
    g_hash_table_insert(numbers->by_word, (char *)term.word, kept);
    for (const char *at = term.word; (at = strchr(at, '_')); at++) {
        g_autofree char *prefix = g_strndup(term.word, (size_t)(at - term.word));
        GPtrArray *family = g_hash_table_lookup(numbers->by_prefix, prefix);
        if (!family) {
            family = g_ptr_array_new();
            g_hash_table_insert(numbers->by_prefix, g_steal_pointer(&prefix), family);
        }
        g_ptr_array_add(family, kept);
    }
}

static bool read_value(CXCursor cursor, CXCursor parent, NamedNumber *term)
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
    if (cursor.kind == CXCursor_EnumDecl ? visibility_is_public(cursor)
                                         : visibility_is_open_scope(cursor))
        return CXChildVisit_Recurse;
    NamedNumber term = {0};
    if (!read_value(cursor, parent, &term) || !visibility_is_public(cursor))
        return CXChildVisit_Continue;
    term.word = cursor_name(cursor);
    term.name = reading->library->is_cpp ? cursor_qualified_name(cursor) : term.word;
    term.file = cursor_file(cursor, &term.line);
    if (g_hash_table_contains(reading->headers->public, term.file))
        add_term(reading->numbers, term);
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
static bool evaluate(const NamedNumbers *numbers, Span span, int nesting, gint64 *number)
{
    static const char *const loosest_first[] = {"|", "<<", "+", "-", "*"};
    span = span_unwrap(span);
    if (span.first >= span.end || nesting == MAX_NESTING)
        return false;
    if (span.first + 1 == span.end) {
        const NamedNumber *term = named_numbers_find(numbers, token_text(span.first));
        *number = term ? term->number : 0;
        return term ? !term->is_scoped && term->name == term->word
                    : token_number(span.first, number);
    }
    gint64 right = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(loosest_first); i++) {
        const Token *mark = find_operator(span, loosest_first[i]);
        if (!mark)
            continue;
        bool is_known = evaluate(numbers, (Span){span.first, mark}, nesting + 1, number) &&
                        evaluate(numbers, (Span){mark + 1, span.end}, nesting + 1, &right);
        *number = (gint64)apply(*mark->start, (guint64)*number, (guint64)right);
        return is_known;
    }
    bool is_known = token_is(span.first, "-") &&
                    evaluate(numbers, (Span){span.first + 1, span.end}, nesting + 1, &right);
    *number = (gint64)apply('-', 0, (guint64)right);
    return is_known;
}

NamedNumbers *named_numbers_new(const Library *library, const Headers *headers,
                                const GPtrArray *macros)
{
    NamedNumbers *numbers = g_new(NamedNumbers, 1);
    *numbers = (NamedNumbers){
        g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
    };
    if (headers->unit)
        clang_visitChildren(clang_getTranslationUnitCursor(headers->unit), visit,
                            &(Reading){numbers, library, headers});
    for (guint i = 0; i < macros->len; i++) {
        const Macro *macro = macros->pdata[i];
        NamedNumber term = {macro->name, macro->name, .file = macro->file, .line = macro->line};
        Span body = tokens_span(macro->tokens);
        body.first++;
        if (!macro->is_function_like && evaluate(numbers, body, 0, &term.number))
            add_term(numbers, term);
    }
    return numbers;
}

void named_numbers_free(NamedNumbers *numbers)
{
    g_hash_table_unref(numbers->by_prefix);
    g_hash_table_unref(numbers->by_word);
    g_ptr_array_unref(numbers->terms);
    g_free(numbers);
}

const NamedNumber *named_numbers_find(const NamedNumbers *numbers, const char *word)
{
    return g_hash_table_lookup(numbers->by_word, word);
}

/* Whether the term at a position is in one block with the next. */
static bool is_joined(const NamedNumbers *numbers, guint position)
{
    if (position + 1 >= numbers->terms->len)
        return false;
    const NamedNumber *term = numbers->terms->pdata[position];
    const NamedNumber *next = numbers->terms->pdata[position + 1];
    if (term->enumeration || next->enumeration)
        return term->enumeration == next->enumeration && term->file == next->file;
    return term->file == next->file && next->line == term->line + 1;
}

GPtrArray *named_numbers_family(const NamedNumbers *numbers, const NamedNumber *term)
{
    GPtrArray *family = g_ptr_array_new();
    guint first = term->position;
    while (first > 0 && term->position - first < MAX_FAMILY && is_joined(numbers, first - 1))
        first--;
    do {
        g_ptr_array_add(family, numbers->terms->pdata[first]);
    } while (family->len < 2 * MAX_FAMILY && is_joined(numbers, first++));
    if (term->enumeration)
        return family;

    for (const char *at = term->word; (at = strchr(at, '_')); at++) {
        g_autofree char *prefix = g_strndup(term->word, (size_t)(at - term->word));
        GPtrArray *sharing = g_hash_table_lookup(numbers->by_prefix, prefix);
        if (sharing->len <= MAX_FAMILY && sharing->len <= numbers->terms->len / 2) {
            g_ptr_array_extend(family, sharing, NULL, NULL);
            break;
        }
    }
    return family;
}
