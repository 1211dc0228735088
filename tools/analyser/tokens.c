#include "tokens.h"

#include <string.h>

#define MAX_TOKENS_IN_LIST 400

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool starts_with(const char *at, const char *end, const char *pair)
{
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

static const char *after(const char *at, const char *end, const char *wanted)
{
    const char *found = memmem(at, (size_t)(end - at), wanted, strlen(wanted));
    return found ? found + strlen(wanted) : end;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        if (starts_with(at, end, "//"))
            at = after(at, end, "\n");
        else if (starts_with(at, end, "/*") && (end - at < 3 || at[2] != '.')) /* not a glob */
            at = after(at + 2, end, "*/");
        else if (g_ascii_isspace(*at) || *at == '\\')
            at++;
        else
            break;
    }
    return at;
}

/* NULL if the line ends first, as it does after an apostrophe in prose. */
static const char *after_quoted(const char *start, const char *end)
{
    for (const char *at = start + 1; at < end && *at != '\n'; at++) {
        if (*at == *start)
            return at + 1;
        at += *at == '\\' && at + 1 < end;
    }
    return NULL;
}

static Token read_token(const char *start, const char *end)
{
    const char *at = start;
    if (is_word_character(*start)) {
        bool is_number = g_ascii_isdigit(*start);
        while (at < end && (is_word_character(*at) || (is_number && *at == '.')))
            at++;
        return (Token){start, (int)(at - start), is_number ? TOKEN_NUMBER : TOKEN_WORD};
    }
    at = *start == '"' || *start == '\'' ? after_quoted(start, end) : NULL;
    if (at)
        return (Token){start, (int)(at - start), *start == '"' ? TOKEN_STRING : TOKEN_NUMBER};
    static const char *const pairs[] = {"->", "::", "<<", "==", "!=", "<=", ">=", "||", "##"};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (starts_with(start, end, pairs[i]))
            return (Token){start, 2, TOKEN_MARK};
    }
    return (Token){start, 1, TOKEN_MARK};
}

GArray *tokens_split(const char *text, size_t size)
{
    GArray *tokens = g_array_new(false, false, sizeof(Token));
    const Token boundary = {"", 0, TOKEN_END};
    g_array_append_val(tokens, boundary);
    const char *end = text + size;
    for (const char *at = skip_blanks(text, end); at < end;) {
        Token token = read_token(at, end);
        token.starts_line = at == text || at[-1] == '\n';
        g_array_append_val(tokens, token);
        at = skip_blanks(at + token.length, end);
    }
    return g_array_append_val(tokens, boundary);
}

Span tokens_span(const GArray *tokens)
{
    return (Span){&g_array_index(tokens, Token, 1), &g_array_index(tokens, Token, tokens->len - 1)};
}

bool token_is(const Token *token, const char *text)
{
    return *token->start == *text && strlen(text) == (size_t)token->length &&
           memcmp(token->start, text, (size_t)token->length) == 0;
}

const char *token_text(const Token *token)
{
    g_autofree char *text = g_strndup(token->start, (size_t)token->length);
    return g_intern_string(text);
}

bool token_number(const Token *token, gint64 *number)
{
    if (token->kind != TOKEN_NUMBER)
        return false;
    if (*token->start == '\'') {
        *number = (guchar)token->start[1];
        return token->length == 3;
    }
    g_autofree char *text = g_strndup(token->start, (size_t)token->length);
    char *suffix = NULL;
    *number = (gint64)g_ascii_strtoull(text, &suffix, 0);
    return strspn(suffix, "uUlL") == strlen(suffix);
}

int tokens_arguments(const Token *open, Span *arguments, int capacity, const Token **close)
{
    int count = 0;
    int depth = 0;
    const Token *first = open + 1;
    for (const Token *at = first; at->kind != TOKEN_END && at - open < MAX_TOKENS_IN_LIST; at++) {
        int mark = at->kind == TOKEN_MARK ? *at->start : ' ';
        depth += (mark == '(' || mark == '[' || mark == '{') -
                 (mark == ')' || mark == ']' || mark == '}');
        if (depth > 0 || (depth == 0 && mark != ','))
            continue;
        if (at > open + 1) {
            if (count == capacity)
                return -1;
            arguments[count++] = (Span){first, at};
        }
        first = at + 1;
        if (depth < 0) {
            *close = at;
            return count;
        }
    }
    return -1;
}

static bool is_type_name(Span span)
{
    for (const Token *at = span.first; at < span.end; at++) {
        bool may_follow = at > span.first && token_is(at, "*");
        if (at->kind != TOKEN_WORD && !may_follow)
            return false;
    }
    return true;
}

Span span_unwrap(Span span)
{
    Span inner = {0};
    const Token *close = NULL;
    while (span.first < span.end && token_is(span.first, "(") &&
           tokens_arguments(span.first, &inner, 1, &close) == 1 && close < span.end) {
        bool precedes_operand = close[1].kind != TOKEN_MARK || token_is(close + 1, "(");
        if (close + 1 == span.end)
            span = inner;
        else if (is_type_name(inner) && precedes_operand)
            span.first = close + 1;
        else
            break;
    }
    return span;
}
