#include "entry.h"

#include "body.h"
#include "cursor.h"
#include "terms.h"

#include <string.h>

#define MAX_PREMISES 12
#define MAX_GUARDS 8
#define MAX_DELEGATIONS 4
#define MAX_NESTING 32

typedef struct {
    Terms terms;
    GPtrArray *premises;
    const char *unless;
    GPtrArray *unless_files;
    int depth;
    bool has_ended;
} Entry;

static void free_premise(void *premise)
{
    g_ptr_array_unref(((Premise *)premise)->files);
    g_free(premise);
}

/* It gets the files of all that was spelled since the last one. */
static void add(Entry *entry, Premise premise)
{
    premise.unless = entry->unless;
    premise.files = g_ptr_array_copy(entry->unless_files, NULL, NULL);
    g_ptr_array_extend(premise.files, entry->terms.files, NULL, NULL);
    g_ptr_array_add(entry->premises, g_memdup2(&premise, sizeof premise));
}

static const char *spell_anew(Entry *entry, CXCursor expression)
{
    g_ptr_array_set_size(entry->terms.files, 0);
    return terms_spell(&entry->terms, expression);
}

/* Notes the call that an expression makes before it does anything else. */
static void note_call(Entry *entry, CXCursor expression)
{
    expression = cursor_unwrap(expression);
    if (expression.kind == CXCursor_UnaryOperator || expression.kind == CXCursor_BinaryOperator) {
        bool assigns = clang_getCursorBinaryOperatorKind(expression) == CXBinaryOperator_Assign;
        note_call(entry, (assigns ? cursor_last_child : cursor_first_child)(expression));
        return;
    }
    CXCursor callee = clang_getCursorReferenced(expression);
    if (expression.kind != CXCursor_CallExpr || !cursor_is_function(callee) ||
        cursor_is_system(callee) || clang_CXXMethod_isVirtual(callee))
        return;
    Premise premise = {.callee = cursor_key(callee)};
    g_ptr_array_set_size(entry->terms.files, 0);
    if (terms_spell_arguments(&entry->terms, expression, premise.arguments))
        add(entry, premise);
}

static void note_condition(Entry *entry, CXCursor condition)
{
    CXCursor inner = cursor_unwrap(condition);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(inner);
    if (kind == CXBinaryOperator_LAnd) {
        note_condition(entry, cursor_first_child(inner));
        note_condition(entry, cursor_last_child(inner));
        return;
    }
    note_call(entry, inner);
    const char *text = spell_anew(entry, inner);
    /* That an argument is not null is among its uses. */
    CXCursor tested = kind == CXBinaryOperator_NE ? cursor_first_child(inner) : inner;
    bool is_presence = text && cursor_is_pointer(tested) &&
                       g_regex_match_simple("\\A(0 != )?\\$\\w+( != 0)?\\z", text, G_REGEX_RAW, 0);
    if (text && strchr(text, '$') && !is_presence)
        add(entry, (Premise){text});
}

static bool returns(CXCursor statement)
{
    return (statement.kind == CXCursor_CompoundStmt ? cursor_last_child(statement) : statement)
               .kind == CXCursor_ReturnStmt;
}

/* False unless it is an assertion, or a return under a condition that can be spelled. */
static bool note_branch(Entry *entry, CXCursor branch)
{
    g_autoptr(GArray) parts = cursor_children(branch);
    if (parts->len < 2)
        return false;
    CXCursor condition = g_array_index(parts, CXCursor, 0);
    CXCursor last = g_array_index(parts, CXCursor, parts->len - 1);
    if (parts->len == 3 && cursor_fails_assertion(last)) {
        note_condition(entry, condition);
        return true;
    }
    const char *text = parts->len == 2 ? spell_anew(entry, condition) : NULL;
    if (text && cursor_fails_assertion(last)) {
        add(entry, (Premise){terms_text("!(%s)", text)});
    } else if (text && returns(last)) {
        entry->unless = entry->unless ? terms_text("%s || (%s)", entry->unless, text)
                                      : terms_text("(%s)", text);
        g_ptr_array_extend(entry->unless_files, entry->terms.files, NULL, NULL);
    } else {
        note_call(entry, condition);
        return false;
    }
    return true;
}

static enum CXChildVisitResult note_effect(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                           void *context)
{
    Entry *entry = context;
    entry->has_ended |= cursor.kind == CXCursor_ReturnStmt || cursor.kind == CXCursor_GotoStmt ||
                        cursor.kind == CXCursor_LabelStmt || cursor.kind == CXCursor_CXXThrowExpr;
    terms_forget_changed(&entry->terms, cursor);
    return entry->has_ended ? CXChildVisit_Break : CXChildVisit_Recurse;
}

/* Whether all its parts run once, in order. Such is what assertion macros are wrapped in. */
static bool is_sequence(CXCursor cursor)
{
    gint64 repeats = 1;
    return cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_StmtExpr ||
           cursor.kind == CXCursor_DeclStmt ||
           clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Extension ||
           clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Comma ||
           (cursor.kind == CXCursor_DoStmt &&
            cursor_constant(cursor_last_child(cursor), &repeats) && !repeats);
}

static void walk(Entry *entry, CXCursor statement)
{
    statement = cursor_unwrap(statement);
    entry->has_ended |= entry->premises->len >= MAX_PREMISES || entry->depth == MAX_NESTING;
    if (entry->has_ended || statement.kind == CXCursor_UnaryExpr)
        return;
    if (is_sequence(statement)) {
        g_autoptr(GArray) parts = cursor_children(statement);
        entry->depth++;
        for (guint i = 0; i < parts->len; i++)
            walk(entry, g_array_index(parts, CXCursor, i));
        entry->depth--;
        return;
    }
    if ((statement.kind == CXCursor_IfStmt || statement.kind == CXCursor_ConditionalOperator) &&
        note_branch(entry, statement))
        return;
    bool declares = statement.kind == CXCursor_VarDecl;
    CXCursor expression = declares ? clang_Cursor_getVarDeclInitializer(statement)
                          : statement.kind == CXCursor_ReturnStmt ? cursor_first_child(statement)
                                                                  : statement;
    note_call(entry, expression);
    if (note_effect(statement, statement, entry) == CXChildVisit_Recurse)
        clang_visitChildren(statement, note_effect, entry);
    if (declares)
        terms_define(&entry->terms, statement, expression);
}

GPtrArray *entry_scan(CXCursor definition)
{
    g_autoptr(GPtrArray) unless_files = g_ptr_array_new();
    Entry entry = {terms_of(definition), g_ptr_array_new_with_free_func(free_premise),
                   .unless_files = unless_files};
    CXCursor block = cursor_last_child(definition);
    if (block.kind == CXCursor_CompoundStmt)
        walk(&entry, block);
    terms_clear(&entry.terms);
    return entry.premises;
}

typedef struct {
    GHashTable *bodies;
    GHashTable *public;
    GPtrArray *guards; /* interned */
} Search;

static const char *expand(const char *text, const char *const *arguments)
{
    g_autofree char *expanded = text ? expression_expand(text, arguments) : NULL;
    return g_intern_string(expanded);
}

static bool is_public(const Search *search, const Premise *premise)
{
    for (guint i = 0; i < premise->files->len; i++) {
        if (!g_hash_table_contains(search->public, premise->files->pdata[i]))
            return false;
    }
    return true;
}

static void collect(const Search *search, const char *key, const char *const *arguments,
                    const char *outer_unless, int depth)
{
    const Body *body = g_hash_table_lookup(search->bodies, key);
    for (guint i = 0; body && depth <= MAX_DELEGATIONS && i < body->premises->len; i++) {
        const Premise *premise = body->premises->pdata[i];
        const char *unless = expand(premise->unless, arguments);
        if (!is_public(search, premise) || (premise->unless && !unless))
            continue;
        if (outer_unless)
            unless = unless ? terms_text("%s || %s", outer_unless, unless) : outer_unless;
        ExpressionArguments passed = {0};
        for (int position = 0; premise->callee && position <= EXPRESSION_THIS; position++)
            passed[position] = expand(premise->arguments[position], arguments);
        if (premise->callee)
            collect(search, premise->callee, passed, unless, depth + 1);

        /* What a callee asserts of mere numbers is the library's own business to make true. */
        const char *guard = expand(premise->condition, arguments);
        if (!guard || !strchr(guard, '$') ||
            (depth && !g_regex_match_simple("->|\\.|\\w\\(", guard, G_REGEX_RAW, 0)))
            continue;
        bool is_known = g_ptr_array_find(search->guards, guard, NULL) ||
                        (unless && strstr(unless, terms_text("(!%s)", guard)));
        guard = unless ? terms_text("%s || (%s)", unless, guard) : guard;
        if (!is_known && !g_ptr_array_find(search->guards, guard, NULL) &&
            search->guards->len < MAX_GUARDS && expression_is_sound(guard))
            g_ptr_array_add(search->guards, (char *)guard);
    }
}

void entry_assign(ApiFunction *function, const char *key, const guint8 *positions,
                  GHashTable *bodies, GHashTable *public)
{
    ExpressionArguments arguments = {0};
    for (int i = 0; i < api_arity(function); i++)
        arguments[positions[i]] = terms_text("$%d", i);
    arguments[EXPRESSION_THIS] = function->form == FORM_METHOD ? "$this" : NULL;
    collect(&(Search){bodies, public, function->guards}, key, arguments, NULL, 0);
}
