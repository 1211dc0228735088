#include "tokens.h"

#include "base/lexeme.h"

#include <string.h>

#define MAX_TOKENS_IN_LIST 400

/* The text may be prose, in which an apostrophe opens no literal and a glob no comment. */
static Lexeme lexeme_in_prose(const char *at, const char *end)
{
    bool is_glob = end - at >= 3 && memcmp(at, "/*.", 3) == 0;
    Lexeme lexeme = is_glob ? (Lexeme){.is_open = true} : lexeme_at(at, end);
    return lexeme.is_open ? (Lexeme){LEXEME_SIGN, at + 1} : lexeme;
}

GArray *tokens_split(const char *text, size_t size)
{
    GArray *tokens = g_array_new(false, false, sizeof(Token));
    const Token boundary = {"", 0, TOKEN_END};
    g_array_append_val(tokens, boundary);
    const char *end = text + size;
    for (const char *at = text; at < end;) {
        Lexeme lexeme = lexeme_in_prose(at, end);
        TokenKind kind = lexeme.kind == LEXEME_NAME   ? TOKEN_WORD
                         : lexeme.kind == LEXEME_SIGN ? TOKEN_MARK
                         : *at == '"'                 ? TOKEN_STRING
                                                      : TOKEN_NUMBER;
        Token token = {at, (int)(lexeme.end - at), kind, at == text || at[-1] == '\n'};
        if (lexeme.kind > LEXEME_COMMENT)
            g_array_append_val(tokens, token);
        at = lexeme.end;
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
