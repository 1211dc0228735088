#include "base/lexeme.h"

#include <glib.h>
#include <string.h>

static bool is_of_name(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static bool starts_with(const char *at, const char *end, const char *pair)
{
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

/* At the first `stop` or line's end that no backslash escapes. */
static const char *unescaped(const char *at, const char *end, char stop)
{
    while (at < end && *at != stop && *at != '\n')
        at += *at != '\\' || at + 1 == end ? 1 : starts_with(at + 1, end, "\r\n") ? 3 : 2;
    return at;
}

Lexeme lexeme_at(const char *at, const char *end)
{
    const char *next = at + 1;
    if (g_ascii_isspace(*at) || *at == '\\')
        return (Lexeme){LEXEME_BLANK, next};
    if (starts_with(at, end, "//"))
        return (Lexeme){LEXEME_COMMENT, unescaped(at, end, '\n')};
    if (starts_with(at, end, "/*")) {
        const char *close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
        return (Lexeme){LEXEME_COMMENT, close ? close + 2 : end};
    }
    if (*at == '"' || *at == '\'') {
        next = unescaped(next, end, *at);
        bool is_closed = next < end && *next == *at;
        return (Lexeme){LEXEME_QUOTED, next + is_closed, !is_closed};
    }
    bool is_number = g_ascii_isdigit(*at);
    for (; is_of_name(*at) && next < end; next++) {
        bool separates_digits = *next == '\'' && next + 1 < end && g_ascii_isxdigit(next[1]);
        if (!is_of_name(*next) && !(is_number && (*next == '.' || separates_digits)))
            break;
    }
    if (is_of_name(*at))
        return (Lexeme){is_number ? LEXEME_NUMBER : LEXEME_NAME, next};
    for (const char *pair = "->::<<==!=<=>=&&||##"; *pair; pair += 2)
        next += starts_with(at, end, pair);
    return (Lexeme){LEXEME_SIGN, next};
}

void lexeme_bare(char *code, char (*disguise)(char))
{
    const char *end = code + strlen(code);
    bool starts_line = true, is_directive = false;
    char previous = '\0';
    for (char *at = code; at < end;) {
        Lexeme lexeme = lexeme_at(at, end);
        bool ends_line = *at == '\n' && previous != '\\';
        is_directive = !ends_line && (is_directive || (starts_line && *at == '#'));
        starts_line = ends_line || (starts_line && lexeme.kind <= LEXEME_COMMENT);
        previous = *at;
        for (const char *first = at; at < lexeme.end; at++) {
            bool is_inside = at > first && (lexeme.is_open || at + 1 < lexeme.end);
            if (*at != '\n' && (is_directive || lexeme.kind == LEXEME_COMMENT))
                *at = ' ';
            else if (lexeme.kind == LEXEME_QUOTED && is_inside)
                *at = disguise(*at);
        }
    }
}
