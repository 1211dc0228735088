#include "crash/body.h"

#include "base/lexeme.h"
#include "base/text.h"

#include <string.h>

#define PARENTHESES "(\\((?:[^(){}]++|(?1))*\\))"
/* Before its brace a definition may have qualifiers, initialisers or a `throws`. */
#define DEFINITION "(?<!\\w)%s\\s*" PARENTHESES "\\s*(?:(?:[\\w:]|->)[^;{}]*)?\\{"
#define BRANCH                                                                          \
    "(?:else\\s+)?(?:if|for|while|switch|catch)\\s*" PARENTHESES "|(?:else|do|try)\\b|" \
    "(?:case\\b(?:::|[^:;{}])*+|\\w+\\s*):(?!:)"
/* The last word before a comma, a default value or the brackets of an array. */
#define PARAMETER "[\\w*&>\\].]\\s*?\\b([A-Za-z_]\\w*)\\s*(?:\\[\\w*\\]\\s*)*(?:=[^,]*)?(?:,|\\)$)"
#define LETTERS 26

static bool is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Two literals that differed mostly still do. */
static char as_letter(char character)
{
    return g_ascii_isalnum(character) ? character : (char)('a' + (guchar)character % LETTERS);
}

static void clean(char *code)
{
    lexeme_bare(code, as_letter);
    for (char *at = code; *at; at++) {
        if ((guchar)*at > '~')
            *at = '_';
    }
}

static char *compact(const char *start, const char *end)
{
    for (const char *const *word = STRINGS("else", "return"); *word; word++) {
        size_t length = strlen(*word);
        if (start + length < end && !strncmp(start, *word, length) && !is_word(start[length]))
            start += length;
    }
    GString *text = g_string_new(NULL);
    for (const char *at = start; at < end; at++) {
        if (g_ascii_isspace(*at))
            continue;
        if (text->len && is_word(*at) && g_ascii_isspace(at[-1]) &&
            is_word(text->str[text->len - 1]))
            g_string_append_c(text, ' ');
        g_string_append_c(text, *at);
    }
    return g_string_free(text, false);
}

static const char *end_of_statement(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || !strchr(";{}", *at)); at++)
        depth += (*at == '(') - (*at == ')');
    return at;
}

typedef struct {
    const char *line, *line_end;
    const char *spot; /* the frame's column, or else the end of its line */
    bool has_column;
} Position;

static int add(Body *body, Statement statement, const char *start, const char *end, Position frame)
{
    statement.text = compact(start, end);
    statement.is_on_line = start < frame.line_end && end > frame.line;
    if (start <= frame.spot) {
        body->at = (int)body->statements->len;
        g_free(body->lead);
        body->lead = frame.has_column ? compact(start, MIN(frame.spot, end)) : NULL;
    }
    return (int)g_array_append_val(body->statements, statement)->len - 1;
}

/* Reads from just inside a function's brace, and returns where the function ends. */
static const char *split(Body *body, const char *at, Position frame)
{
    g_autoptr(GRegex) branch = g_regex_new(BRANCH, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GArray) outer = g_array_new(false, false, sizeof(int));
    const char *limit = at + strlen(at);
    int of_block = BODY_NO_GUARD;
    int of_next = BODY_NO_GUARD;
    while (*at && (*at != '}' || outer->len > 0)) {
        g_autoptr(GMatchInfo) match = NULL;
        const char *end = at + 1;
        if (*at == '{') {
            g_array_append_val(outer, of_block);
            of_block = of_next;
        } else if (*at == '}') {
            of_next = of_block = g_array_index(outer, int, outer->len - 1);
            g_array_set_size(outer, outer->len - 1);
        } else if (*at == ';') {
            of_next = of_block;
        } else if (g_ascii_isspace(*at)) {
            end = at + MAX(strspn(at, " \t\n"), 1);
        } else if (g_regex_match_full(branch, at, limit - at, 0, 0, &match, NULL)) {
            int length = 0;
            g_match_info_fetch_pos(match, 0, NULL, &length);
            end = at + length;
            of_next = add(body, (Statement){.is_branch = true, .guard = of_next}, at, end, frame);
            of_block = end[-1] == ':' ? of_next : of_block;
        } else {
            end = end_of_statement(at);
            add(body, (Statement){.guard = of_next}, at, end, frame);
        }
        at = end;
    }
    return at;
}

static GStrv parameters_in(const char *list)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GRegex) parameter = g_regex_new(PARAMETER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(parameter, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

/* Of the last definition that starts before the spot: gives where its statements start, or NULL. */
static const char *find_definition(Body *body, const char *code, const char *name, const char *spot)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf(DEFINITION, escaped);
    g_autoptr(GRegex) definition = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    for (g_regex_match_full(definition, code, spot - code, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *list = g_match_info_fetch(match, 1);
        g_strfreev(body->parameters);
        body->parameters = parameters_in(list);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    return end ? code + end : NULL;
}

static void clear_statement(void *statement)
{
    g_free(((Statement *)statement)->text);
}

Body *body_read(char *const *lines, const char *name, int line, int column)
{
    if (!*name || line < 1 || line > (int)g_strv_length((char **)lines))
        return NULL;
    g_autofree char *code = g_strjoinv("\n", (char **)lines);
    clean(code);
    Position frame = {code};
    for (int i = 0; i < line - 1; i++)
        frame.line += strlen(lines[i]) + 1;
    frame.line_end = frame.line + strlen(lines[line - 1]);
    frame.has_column = column > 0 && column <= frame.line_end - frame.line;
    frame.spot = frame.has_column ? frame.line + column - 1 : frame.line_end;

    g_autoptr(Body) body = g_new0(Body, 1);
    body->at = -1;
    body->statements = g_array_new(false, false, sizeof(Statement));
    g_array_set_clear_func(body->statements, clear_statement);
    const char *start = find_definition(body, code, name, frame.spot);
    bool has_line = start && split(body, start, frame) >= frame.line && body->at >= 0;
    return has_line && body_statement(body, body->at)->is_on_line ? g_steal_pointer(&body) : NULL;
}

void body_free(Body *body)
{
    if (!body)
        return;
    g_strfreev(body->parameters);
    g_array_unref(body->statements);
    g_free(body->lead);
    g_free(body);
}

const Statement *body_statement(const Body *body, int index)
{
    return &g_array_index(body->statements, Statement, index);
}

const char *body_guard(const Body *body, int index)
{
    int guard = body_statement(body, index)->guard;
    return guard == BODY_NO_GUARD ? "" : body_statement(body, guard)->text;
}
