#include "fixer/patch/code.h"

#include "base/lexeme.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define FAILURE                                                                                 \
    "(?:return(?:\\s+|\\s*\\(\\s*)(?:-\\s*\\w+|NULL|nullptr|false|FALSE|\\w*(?:ERR|FAIL|INVAL|" \
    "BAD)"                                                                                      \
    "\\w*)\\)?|goto\\s+\\w*(?i:err|fail|bad)\\w*|throw\\s[^;]+|return|return\\s+0)\\s*;"
#define MAX_CLEANUP_STATEMENTS "3"

static char as_blank(char character)
{
    return character == '\n' ? '\n' : ' ';
}

int code_closing(const Code *code, int open)
{
    int depth = 0;
    for (int at = open; code->bare[at]; at++) {
        depth += (strchr("([{", code->bare[at]) != NULL) - (strchr(")]}", code->bare[at]) != NULL);
        if (depth == 0)
            return at;
    }
    return -1;
}

/* A brace after a list of parameters opens a function; any other outside one is entered. */
static bool find_function(Code *code)
{
    g_autoptr(GRegex) ending =
        g_regex_new("\\)(\\s|const|noexcept|override|final)*\\z", G_REGEX_RAW, 0, NULL);
    for (int at = 0; at < code->line_end; at++) {
        if (code->bare[at] == '{' && g_regex_match_full(ending, code->bare + code->head,
                                                        at - code->head, 0, 0, NULL, NULL)) {
            code->body = at;
            at = code->end = code_closing(code, at);
            if (at < 0 || at >= code->line)
                return at >= 0;
        }
        if (strchr(";{}", code->bare[at]))
            code->head = at + 1;
    }
    return false;
}

Code *code_open(const char *source, int line)
{
    g_autofree char *decoded = text_decode(source);
    g_auto(GStrv) lines = text_lines(decoded);
    if (line < 1 || line > (int)g_strv_length(lines))
        return NULL;
    g_autoptr(Code) code = g_new0(Code, 1);
    code->text = g_strjoinv("\n", lines);
    code->bare = g_strdup(code->text);
    lexeme_bare(code->bare, as_blank);
    for (int i = 0; i < line - 1; i++)
        code->line += (int)strlen(lines[i]) + 1;
    code->line_end = code->line + (int)strlen(lines[line - 1]);
    return find_function(code) ? g_steal_pointer(&code) : NULL;
}

void code_free(Code *code)
{
    g_free(code->text);
    g_free(code->bare);
    g_free(code);
}

char *code_slice(const Code *code, int from, int to)
{
    return g_strstrip(g_strndup(code->text + from, (size_t)MAX(to - from, 0)));
}

static void match_clear(void *item)
{
    Match *match = item;
    for (size_t i = 0; i < G_N_ELEMENTS(match->groups); i++)
        g_free(match->groups[i]);
}

GArray *code_find(const Code *code, int from, int to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *pattern = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GArray *matches = g_array_new(false, false, sizeof(Match));
    g_array_set_clear_func(matches, match_clear);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!regex || from >= to)
        return matches;
    g_regex_match_full(regex, code->bare, to, from, 0, &found, NULL);
    for (; g_match_info_matches(found); g_match_info_next(found, NULL)) {
        Match match = {0};
        g_match_info_fetch_pos(found, 0, &match.start, &match.end);
        for (int i = 0; i < (int)G_N_ELEMENTS(match.groups); i++) {
            int start = -1, end = -1;
            bool is_set = i + 1 < g_match_info_get_match_count(found) &&
                          g_match_info_fetch_pos(found, i + 1, &start, &end) && start >= 0;
            match.groups[i] = is_set ? code_slice(code, start, end) : g_strdup("");
        }
        g_array_append_val(matches, match);
    }
    return matches;
}

char *code_pattern(const char *expression)
{
    g_autofree char *escaped = g_regex_escape_string(expression, -1);
    return g_strdup_printf("(?<![\\w.])(?<!->)%s(?![\\w.[(]|->)", escaped);
}

int code_operand_start(const Code *code, int end)
{
    const char *bare = code->bare;
    int at = end;
    for (int depth = 0; at > code->body; at--) {
        char last = bare[at - 1];
        bool ends_cast = last == ')' && g_ascii_isalpha(bare[at]);
        bool is_part = g_ascii_isalnum(last) || strchr("_.)]", last);
        if (depth == 0 && last == '>' && bare[at - 2] == '-')
            at--;
        else if (depth == 0 && (ends_cast || !is_part))
            break;
        else if (strchr(")]", last) || (depth > 0 && strchr("([", last)))
            depth += strchr(")]", last) ? 1 : -1;
    }
    return at;
}

static char *one_a_line(const char *statements)
{
    g_autoptr(GRegex) gap = g_regex_new(";\\s*\\n\\s*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(gap, statements, -1, 0, ";\n", 0, NULL);
}

static char *error_path_by_type(const Code *code)
{
    static const char *const suggestions[][2] = {
        {"\\*", "return NULL;"},
        {"\\bvoid\\b", "return;"},
        {"\\bbool\\b", "return false;"},
        {"\\b(size_t|unsigned|uint\\d+_t)\\b", "return 0;"},
    };
    int parameters = code->head + (int)strcspn(code->bare + code->head, "(");
    for (size_t i = 0; i < G_N_ELEMENTS(suggestions); i++) {
        g_autoptr(GArray) found = code_find(code, code->head, parameters, "%s", suggestions[i][0]);
        if (found->len)
            return g_strdup(suggestions[i][1]);
    }
    return NULL;
}

static char *error_path_by_ending(const Code *code)
{
    /* A search succeeds from within its loop, and fails at its end. */
    g_autoptr(GArray) last =
        code_find(code, code->body, code->end, "\\}\\s*(?!return\\s+0)(" FAILURE ")\\s*\\z");
    if (last->len)
        return g_strdup(g_array_index(last, Match, 0).groups[0]);

    /* One that has only ever succeeded fails as those before it do. */
    g_autoptr(GArray) returns = code_find(code, code->body, code->end, "\\breturn\\b([^;]*);");
    g_autoptr(GArray) types = code_find(code, code->head, code->body, "\\bint\\s+\\w+\\s*\\(");
    g_autoptr(GArray) others = code_find(code, 0, code->head, "\\breturn\\s+-1;");
    bool gives_status = types->len && returns->len == 1 &&
                        g_str_equal(g_array_index(returns, Match, 0).groups[0], "0");
    return gives_status && others->len ? g_strdup("return -1;") : NULL;
}

char *code_error_path(const Code *code, int near)
{
    /* What comes before in its block is kept only if it is calls and assignments: the clean-up. */
    g_autoptr(GArray) paths = code_find(
        code, code->body, code->end,
        "\\bif\\s*(\\((?:[^()]++|(?1))*\\))\\s*(?:\\{\\s*((?:(?!return|goto|throw)[^;{}]++;\\s*)"
        "{0," MAX_CLEANUP_STATEMENTS "}" FAILURE ")\\s*\\}|(" FAILURE "))");
    const char *best = NULL;
    int least = G_MAXINT;
    for (guint i = 0; i < paths->len; i++) {
        const Match *path = &g_array_index(paths, Match, i);
        const char *statements = *path->groups[1] ? path->groups[1] : path->groups[2];
        /* A later path may release what is not held yet, and 0 may as well mean success. */
        int cost = abs(near - path->start) + (path->start > near) * code->end +
                   g_str_has_suffix(statements, " 0;") * 2 * code->end;
        if (cost < least) {
            least = cost;
            best = statements;
        }
    }
    if (best)
        return one_a_line(best);
    char *by_ending = error_path_by_ending(code);
    return by_ending ? by_ending : error_path_by_type(code);
}

static int skip_space(const Code *code, int at)
{
    return at + (int)strspn(code->bare + at, " \t\n");
}

static int start_of_line(const Code *code, int at)
{
    while (at > 0 && code->text[at - 1] != '\n')
        at--;
    return at;
}

static char *indent_at(const Code *code, int at)
{
    const char *line = code->text + start_of_line(code, at);
    return g_strndup(line, strspn(line, " \t"));
}

typedef struct {
    int start;
    int header_end; /* of the `if`, `else` or loop whose whole body it is, without braces; or 0 */
} Statement;

/* Its start is -1 for a position in the head of a loop or of an `else if`. */
static Statement statement_at(const Code *code, int position)
{
    int start = code->body + 1;
    for (int at = start; at < position; at++) {
        int close = code->bare[at] == '(' ? code_closing(code, at) : -1;
        if (close >= 0)
            at = close;
        else if (strchr(";{}", code->bare[at]))
            start = at + 1;
    }
    Statement statement = {skip_space(code, start)};
    for (;;) {
        g_autoptr(GArray) heads = code_find(code, statement.start, code->end,
                                            "\\G(?:(if|for|while|switch)\\s*\\(|(else|do)\\b"
                                            "|case\\b[^:]*:|\\w+\\s*:(?!:))");
        if (!heads->len)
            return statement;
        const Match *head = &g_array_index(heads, Match, 0);
        int end = *head->groups[0] ? code_closing(code, head->end - 1) + 1 : head->end;
        bool runs_once = g_strv_contains(STRINGS("if", "switch"), head->groups[0]);
        if (end > position || end <= 0)
            return runs_once && !statement.header_end ? statement : (Statement){-1};
        statement =
            (Statement){skip_space(code, end), *head->groups[0] || *head->groups[1] ? end : 0};
    }
}

/* What goes between a head and the first statement in its braces, going by the function's others.
 */
static char *opening_brace(const Code *code, const char *indent)
{
    g_autoptr(GArray) own_line = code_find(code, code->body + 1, code->end, "\\)[ \\t]*\\n\\s*\\{");
    return own_line->len ? g_strdup_printf("\n%s{", indent) : g_strdup(" {");
}

/* Each line is followed by a new line's indent, so the statement after it keeps its place. */
static char *lay_out(const Code *code, const char *indent, const char *unit, const char *condition,
                     const char *action)
{
    g_autoptr(GArray) unbraced =
        code_find(code, code->body, code->end, "\\)\\s*(return|goto|throw)\\b");
    g_autoptr(GArray) braced =
        code_find(code, code->body, code->end, "\\)\\s*\\{\\s*(return|goto|throw)\\b");
    bool has_braces = condition && (strchr(action, '\n') || braced->len > unbraced->len);
    g_autofree char *brace = has_braces ? opening_brace(code, indent) : g_strdup("");
    GString *text = g_string_new(NULL);
    if (condition)
        g_string_append_printf(text, "if (%s)%s\n%s", condition, brace, indent);
    g_auto(GStrv) lines = g_strsplit(action, "\n", 0);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s%s\n%s", condition ? unit : "", *line, indent);
    if (has_braces)
        g_string_append_printf(text, "}\n%s", indent);
    return g_string_free(text, false);
}

static char *indent_unit(const Code *code)
{
    g_autofree char *outer = indent_at(code, code->end);
    g_autofree char *inner = indent_at(code, skip_space(code, code->body + 1));
    return g_strdup(strlen(inner) > strlen(outer) ? inner + strlen(outer) : "    ");
}

char *code_insert(const Code *code, int position, const char *condition, const char *action)
{
    Statement statement = statement_at(code, position);
    g_autoptr(GArray) choices = code_find(code, MAX(statement.start, 0), position, "&&|\\|\\||\\?");
    if (statement.start < 0 || choices->len)
        return NULL;
    g_autofree char *unit = indent_unit(code);
    g_autofree char *outer = indent_at(code, MAX(statement.header_end - 1, 0));
    g_autofree char *indent =
        statement.header_end ? g_strconcat(outer, unit, NULL) : indent_at(code, statement.start);
    g_autofree char *added = lay_out(code, indent, unit, condition, action);
    if (!statement.header_end)
        return g_strdup_printf("%.*s%s%s", statement.start, code->text, added,
                               code->text + statement.start);

    int end = statement.start + (int)strcspn(code->bare + statement.start, ";");
    end += code->bare[end] != '\0';
    g_autofree char *brace = opening_brace(code, outer);
    g_autofree char *gap = code_slice(code, statement.header_end, statement.start);
    bool joins_else =
        *brace == ' ' &&
        g_str_has_prefix(code->text + end + strspn(code->text + end, " \t\n"), "else");
    return g_strdup_printf("%.*s%s%s%s\n%s%s%.*s\n%s}%s%s", statement.header_end, code->text, brace,
                           *gap ? " " : "", gap, indent, added, end - statement.start,
                           code->text + statement.start, outer, joins_else ? " " : "",
                           code->text + (joins_else ? skip_space(code, end) : end));
}
