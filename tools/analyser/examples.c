/*
 * Tests and examples often do not compile without their own build, and parsing them would cost more
 * than the library does. So calls are found by their look: a known name, then arguments. Names that
 * several classes share are credited to each, which costs only a few idle constants.
 */
#include "examples.h"

#include "apimodel/name.h"
#include "base/clock.h"
#include "usage.h"

#include <string.h>

#define MAX_SEC 2.0
#define MAX_OVERLOADS 16
#define MAX_HISTORY 16

typedef struct {
    const NamedNumbers *numbers;
    Values *values;
    GHashTable *overloads; /* an array of ApiFunction by unqualified name */
    GHashTable *witnesses; /* by function, the `scene` that first showed what it comes after */
    GHashTable *confirmed; /* the functions for which another scene showed it too */
    guint scene;           /* numbers the functions of the examples */

    /* These are keyed by a variable's name, and last for one function of the example. */
    GHashTable *histories; /* an array of the names of what was called on it */
    GHashTable *strangers; /* it is a parameter, so its history is not known */
    GHashTable *strings;   /* the literal that it was set to */
} Mine;

static GPtrArray *list_under(GHashTable *lists, const char *key)
{
    GPtrArray *list = g_hash_table_lookup(lists, key);
    if (!list) {
        list = g_ptr_array_new();
        g_hash_table_insert(lists, (char *)key, list);
    }
    return list;
}

/* The contents of adjacent string literals, or NULL if the span has anything else. */
static const char *string_of(Span span)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Token *at = span.first; at < span.end; at++) {
        if (at->kind != TOKEN_STRING)
            return NULL;
        g_string_append_len(text, at->start + 1, at->length - 2);
    }
    return span.first < span.end ? g_intern_string(text->str) : NULL;
}

static bool read_constant(const Mine *mine, Span span, Constant *constant)
{
    span = span_unwrap(span);
    *constant = (Constant){string_of(span)};
    while (span.end - span.first > 2 && token_is(span.first + 1, "::"))
        span.first += 2;
    if (span.end - span.first == 2 && token_is(span.first, "-")) {
        bool is_number = token_number(span.first + 1, &constant->number);
        constant->number = (gint64)(0 - (guint64)constant->number);
        return is_number;
    }
    if (constant->text || span.end - span.first != 1)
        return constant->text != NULL;
    if (span.first->kind != TOKEN_WORD)
        return token_number(span.first, &constant->number);

    constant->name = token_text(span.first);
    constant->text = g_hash_table_lookup(mine->strings, constant->name);
    const NamedNumber *term =
        constant->text ? NULL : named_numbers_find(mine->numbers, constant->name);
    constant->number = term ? term->number : token_is(span.first, "true");
    return term || constant->text || token_is(span.first, "true") || token_is(span.first, "false");
}

static void count_argument(const Mine *mine, const ApiParameter *parameter, Span argument)
{
    argument = span_unwrap(argument);
    const Token *first = argument.first;
    for (const Token *at = first; at <= argument.end; at++) {
        if (at < argument.end && !token_is(at, "|"))
            continue;
        Constant constant = {0};
        if (read_constant(mine, (Span){first, at}, &constant))
            values_count(mine->values, parameter, constant);
        first = at + 1;
    }
}

static bool is_member_access(const Token *token)
{
    return token_is(token, ".") || token_is(token, "->");
}

/* The position of the first parameter that is an object, or its arity if none is. */
static int subject_of(const ApiFunction *function)
{
    int position = 0;
    while (position < api_arity(function) &&
           api_parameter(function, position)->type.kind != KIND_RECORD)
        position++;
    return position;
}

/* The variable that a call works on, or NULL. */
static const char *object_of(const ApiFunction *function, const Token *name, const Span *arguments,
                             int count)
{
    if (function->form == FORM_METHOD)
        return name[-2].kind == TOKEN_WORD ? token_text(name - 2) : NULL;
    if (subject_of(function) >= MIN(count, api_arity(function)))
        return NULL;
    Span subject = span_unwrap(arguments[subject_of(function)]);
    subject.first += token_is(subject.first, "&");
    return subject.end - subject.first == 1 ? token_text(subject.first) : NULL;
}

static bool only_looks(const ApiFunction *function)
{
    return function->form == FORM_METHOD
               ? function->is_const
               : api_parameter(function, subject_of(function))->type.is_const;
}

static void note_order(Mine *mine, ApiFunction *function, const char *object)
{
    if (g_hash_table_contains(mine->strangers, object))
        return;
    GPtrArray *history = list_under(mine->histories, object);
    guint witness = GPOINTER_TO_UINT(g_hash_table_lookup(mine->witnesses, function));
    if (!witness) {
        g_hash_table_insert(mine->witnesses, function, GUINT_TO_POINTER(mine->scene));
        g_ptr_array_extend(function->after, history, NULL, NULL);
    } else if (witness != mine->scene) {
        g_hash_table_add(mine->confirmed, function);
    }
    for (guint i = function->after->len; i-- > 0;) {
        const char *earlier = function->after->pdata[i];
        if (earlier == function->name || !g_ptr_array_find(history, earlier, NULL))
            g_ptr_array_remove_index(function->after, i);
    }
    if (!only_looks(function) && history->len < MAX_HISTORY &&
        !g_ptr_array_find(history, function->name, NULL))
        g_ptr_array_add(history, (char *)function->name);
}

static bool accepts(const ApiFunction *function, const Token *name, int count)
{
    if ((function->form == FORM_METHOD) != is_member_access(name - 1))
        return false;
    if (count >= api_arity(function))
        return count == api_arity(function) || function->is_variadic;
    return api_parameter(function, count)->has_default;
}

/* The "(" that follows a name and any arguments of a template, or NULL. */
static const Token *find_open(const Token *name)
{
    const Token *at = name + 1;
    if (token_is(at, "<")) {
        for (at++; at->kind == TOKEN_WORD || token_is(at, "::");)
            at++;
        if (!token_is(at++, ">"))
            return NULL;
    }
    return token_is(at, "(") ? at : NULL;
}

static void mine_call(Mine *mine, const Token *name)
{
    /* After a type, a name is being declared. If the type is a class, that calls a constructor. */
    bool is_declared = name[-1].kind == TOKEN_WORD && !token_is(name - 1, "return") &&
                       !token_is(name - 1, "else") && !token_is(name - 1, "new");
    const GPtrArray *overloads =
        g_hash_table_lookup(mine->overloads, token_text(is_declared ? name - 1 : name));
    Span arguments[API_MAX_PARAMETERS];
    const Token *close = NULL;
    int count =
        overloads ? tokens_arguments(find_open(name), arguments, API_MAX_PARAMETERS, &close) : -1;
    for (guint i = 0; count >= 0 && i < MIN(overloads->len, MAX_OVERLOADS); i++) {
        ApiFunction *function = overloads->pdata[i];
        if (!accepts(function, name, count) || (is_declared && function->form != FORM_CONSTRUCTOR))
            continue;
        function->examples++;
        for (int position = 0; position < MIN(count, api_arity(function)); position++)
            count_argument(mine, api_parameter(function, position), arguments[position]);
        const char *object = object_of(function, name, arguments, count);
        if (object && function->form != FORM_CONSTRUCTOR)
            note_order(mine, function, object);
    }
}

static void mine_assignment(Mine *mine, const Token *sign)
{
    const Token *variable =
        token_is(sign - 1, "]") && token_is(sign - 2, "[") ? sign - 3 : sign - 1;
    if (variable->kind != TOKEN_WORD)
        return;
    const char *name = token_text(variable);
    g_hash_table_remove(mine->histories, name);
    g_hash_table_remove(mine->strangers, name);
    const Token *end = sign + 1;
    while (end->kind == TOKEN_STRING)
        end++;
    g_hash_table_insert(mine->strings, (char *)name, (char *)string_of((Span){sign + 1, end}));
}

static void forget_variables(Mine *mine)
{
    mine->scene++;
    g_hash_table_remove_all(mine->histories);
    g_hash_table_remove_all(mine->strangers);
    g_hash_table_remove_all(mine->strings);
}

/* Functions are told apart by layout: only their heads and their last braces start a line. */
static void mine_text(Mine *mine, const char *text, size_t size, bool is_prose)
{
    g_autoptr(GArray) tokens = tokens_split(text, size);
    bool in_head = false;
    forget_variables(mine);
    for (const Token *at = tokens_span(tokens).first; at->kind != TOKEN_END; at++) {
        if (at->starts_line && token_is(at, is_prose ? "`" : "}"))
            forget_variables(mine);
        if (at->starts_line && !is_prose)
            in_head = at->kind == TOKEN_WORD;
        in_head &= !token_is(at, "{") && !token_is(at, ";") && !token_is(at, "=");

        if (at->kind == TOKEN_WORD && in_head)
            g_hash_table_add(mine->strangers, (char *)token_text(at));
        else if (at->kind == TOKEN_WORD && find_open(at))
            mine_call(mine, at);
        else if (token_is(at, "="))
            mine_assignment(mine, at);
    }
}

/* In a single example, much comes first by chance. */
static void keep_preparations(ApiFunction *function)
{
    for (guint i = function->after->len; i-- > 0;) {
        if (!name_has(name_unqualified(function->after->pdata[i]), WORDS_PREPARING))
            g_ptr_array_remove_index(function->after, i);
    }
}

void examples_mine(const Library *library, const NamedNumbers *numbers, Api *api, Values *values)
{
    GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
    g_autoptr(GHashTable) overloads = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    g_autoptr(GHashTable) histories = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    g_autoptr(GHashTable) witnesses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) strangers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    Mine mine = {numbers, values,    overloads, witnesses, confirmed,
                 0,       histories, strangers, strings};
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        const char *name = name_unqualified(function->name);
        g_autofree char *word = g_strndup(name, strcspn(name, "<"));
        g_ptr_array_add(list_under(overloads, g_intern_string(word)), function);
    }

    double deadline = clock_monotonic() + MAX_SEC;
    g_autoptr(GPtrArray) paths = usage_files(library);
    for (guint i = 0; i < paths->len && clock_monotonic() < deadline; i++) {
        g_autofree char *text = NULL;
        size_t size = 0;
        if (g_file_get_contents(paths->pdata[i], &text, &size, NULL))
            mine_text(&mine, text, size, usage_is_prose(paths->pdata[i]));
    }
    for (guint i = 0; i < api->functions->len; i++) {
        if (!g_hash_table_contains(confirmed, api->functions->pdata[i]))
            keep_preparations(api->functions->pdata[i]);
    }
}
