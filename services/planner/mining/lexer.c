#include "planner/mining/lexer.h"

#include "base/lexeme.h"

#include <string.h>

#define MAX_RAW_DELIMITER 16

Lexer lexer_start(const char *source)
{
    return (Lexer){source, source + strlen(source), g_string_new(NULL)};
}

void lexer_clear(Lexer *lexer)
{
    g_string_free(g_steal_pointer(&lexer->value), true);
}

bool token_is(Token token, const char *text)
{
    return token.length == strlen(text) && strncmp(token.start, text, token.length) == 0;
}

static gunichar read_digits(const char **at, const char *end, int base, int most)
{
    gunichar code = 0;
    for (; most > 0 && *at < end; most--, ++*at) {
        int digit = g_ascii_xdigit_value(**at);
        if (digit < 0 || digit >= base)
            break;
        code = code * (gunichar)base + (gunichar)digit;
    }
    return code;
}

/* `at` is past the backslash. Returns the end of the escape. */
static const char *append_escape(GString *bytes, const char *at, const char *end)
{
    static const char letters[] = "abefnrtv";
    static const char controls[] = "\a\b\033\f\n\r\t\v";
    if (*at >= '0' && *at <= '7') {
        g_string_append_c(bytes, (char)read_digits(&at, end, 8, 3));
        return at;
    }
    char letter = *at++;
    const char *control = memchr(letters, letter, sizeof letters - 1);
    if (letter == 'x') {
        g_string_append_c(bytes, (char)read_digits(&at, end, 16, 8));
    } else if (letter == 'u' || letter == 'U') {
        gunichar code = read_digits(&at, end, 16, letter == 'u' ? 4 : 8);
        g_string_append_unichar(bytes, g_unichar_validate(code) ? code : '?');
    } else if (letter == '\r') {
        at += at < end && *at == '\n';
    } else if (letter != '\n') {
        g_string_append_c(bytes, control ? controls[control - letters] : letter);
    }
    return at;
}

void lexer_unescape(GString *bytes, const char *text, size_t length)
{
    for (const char *at = text, *end = text + length; at < end;) {
        if (*at == '\\' && at + 1 < end)
            at = append_escape(bytes, at + 1, end);
        else
            g_string_append_c(bytes, *at++);
    }
}

static const char *past(const char *at, const char *ending)
{
    const char *found = strstr(at, ending);
    return found ? found + strlen(ending) : at + strlen(at);
}

static const char *past_blanks(const Lexer *lexer, const char *at)
{
    while (*at) {
        Lexeme lexeme = lexeme_at(at, lexer->end);
        if (*at == '#' && strncmp(at + 1 + strspn(at + 1, " \t"), "include", 7) == 0)
            at = past(at, "\n");
        else if (lexeme.kind <= LEXEME_COMMENT)
            at = lexeme.end;
        else
            break;
    }
    return at;
}

/* The opening quote of a literal that starts here, past any prefix such as u8 or LR; or NULL. */
static const char *opening_quote(const char *at)
{
    if (*at == 'u' || *at == 'U' || *at == 'L')
        at += at[1] == '8' ? 2 : 1;
    at += *at == 'R';
    return *at == '"' || *at == '\'' ? at : NULL;
}

/* A literal that is not closed ends with its line. */
static const char *read_quoted(const Lexer *lexer, const char *quote)
{
    Lexeme literal = lexeme_at(quote, lexer->end);
    lexer_unescape(lexer->value, quote + 1, (size_t)(literal.end - quote - 1 - !literal.is_open));
    return literal.end;
}

static const char *read_raw(const Lexer *lexer, const char *quote)
{
    size_t length = strcspn(quote + 1, "(\"\n");
    if (length > MAX_RAW_DELIMITER || quote[1 + length] != '(')
        return read_quoted(lexer, quote);
    g_autofree char *ending = g_strdup_printf(")%.*s\"", (int)length, quote + 1);
    const char *body = quote + length + 2;
    const char *end = strstr(body, ending);
    if (end)
        g_string_append_len(lexer->value, body, end - body);
    return past(body, ending);
}

/* Java's text block, which leaves out the indentation of its first line. */
static const char *read_block(GString *value, const char *quotes)
{
    const char *line = past(quotes, "\n");
    const char *end = strstr(line, "\"\"\"");
    for (size_t margin = strspn(line, " \t"); end && line < end;) {
        const char *next = MIN(past(line, "\n"), end);
        line += MIN(margin, strspn(line, " \t"));
        lexer_unescape(value, line, (size_t)(next - line));
        line = next;
    }
    return past(line, "\"\"\"");
}

static const char *read_strings(const Lexer *lexer, const char *at)
{
    if (g_str_has_prefix(at, "\"\"\"") && g_ascii_isspace(at[3]))
        return read_block(lexer->value, at);
    for (const char *quote; (quote = opening_quote(at)) && *quote == '"';) {
        bool is_raw = quote > at && quote[-1] == 'R';
        at = past_blanks(lexer, is_raw ? read_raw(lexer, quote) : read_quoted(lexer, quote));
        if (*at == '+' && *past_blanks(lexer, at + 1) == '"')
            at = past_blanks(lexer, at + 1);
    }
    return at;
}

Token lexer_next(Lexer *lexer)
{
    const char *at = past_blanks(lexer, lexer->at);
    const char *quote = opening_quote(at);
    Token token = {TOKEN_END, at};
    if (quote) {
        g_string_truncate(lexer->value, 0);
        token.kind = *quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        at = *quote == '"' ? read_strings(lexer, at) : read_quoted(lexer, quote);
    } else if (*at) {
        Lexeme lexeme = lexeme_at(at, lexer->end);
        token.kind = lexeme.kind == LEXEME_NAME     ? TOKEN_NAME
                     : lexeme.kind == LEXEME_NUMBER ? TOKEN_NUMBER
                                                    : TOKEN_SIGN;
        token.number = token.kind == TOKEN_NUMBER ? g_ascii_strtoull(at, NULL, 0) : 0;
        at = lexeme.end;
    }
    token.length = (size_t)(at - token.start);
    lexer->at = at;
    return token;
}
