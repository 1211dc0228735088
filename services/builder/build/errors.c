#include "builder/build/errors.h"

#include "base/text.h"

#include <string.h>

#define MAX_ROWS 500
#define MAX_MESSAGE_CHARACTERS 200

#define FIELD(key, type) "<key>" key "</key>\\s*<" type ">([^<]*)</" type ">\\s*"
#define DIAGNOSTIC              \
    FIELD("level", "string")    \
    FIELD("filename", "string") \
    FIELD("line", "integer") "(?:" FIELD("column", "integer") ")?" FIELD("message", "string")
enum {
    LEVEL = 1,
    FILENAME,
    LINE,
    COLUMN,
    MESSAGE
};

#define INSTANCE "of function template specialization '[\\w:]+(<\\w[\\w: ]{0,99})[,>]"

/* As lld and GNU ld put it. */
#define UNDEFINED "undefined (?:\\w+ )?symbol: (.+)$|undefined reference to `(.+)'$"

static int fetch_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return (int)CLAMP(g_ascii_strtoll(digits, NULL, 10), 0, G_MAXINT);
}

static char *fetch_unescaped(const GMatchInfo *match, int group)
{
    static const char *const entities[][2] = {
        {"&apos;", "'"}, {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"},
    };
    g_autofree char *raw = g_match_info_fetch(match, group);
    GString *text = g_string_new(raw);
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++)
        g_string_replace(text, entities[i][0], entities[i][1], 0);
    return g_string_free(text, false);
}

static void add_row(Json *rows, int line, const char *message, const char *symbol)
{
    json_each (row, rows) {
        if (json_get_int(row, "line") == line &&
            g_str_equal(json_get_text(row, "symbol"), symbol ? symbol : ""))
            return;
    }
    if (json_length(rows) >= MAX_ROWS)
        return;
    g_autofree char *printable = text_printable(message, -1, MAX_MESSAGE_CHARACTERS);
    Json *row = json_append(rows, json_object());
    json_set_number(row, "line", line);
    json_set_text(row, "message", printable);
    if (symbol)
        json_set_text(row, "symbol", symbol);
}

/*
 * The log puts an error in a macro where the macro is used. One in a template is followed by notes
 * that lead outwards, and the last in the file is the call that asked for it.
 */
static void add_compiler_errors(Json *rows, const char *file, const char *diagnostics)
{
    g_autoptr(GRegex) regex = g_regex_new(DIAGNOSTIC, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *error = NULL;
    int line = 0;
    for (g_regex_match(regex, diagnostics, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *level = g_match_info_fetch(match, LEVEL);
        g_autofree char *path = fetch_unescaped(match, FILENAME);
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *message = fetch_unescaped(match, MESSAGE);
        int here = g_str_equal(name, file) ? fetch_number(match, LINE) : 0;
        if (g_str_has_suffix(level, "error")) {
            if (error && line)
                add_row(rows, line, error, NULL);
            g_free(error);
            error = g_steal_pointer(&message);
            line = here;
        } else if (here && (!line || g_str_has_suffix(message, "requested here"))) {
            line = here;
        }
    }
    if (error && line)
        add_row(rows, line, error, NULL);
}

/*
 * An instance that clang has put off to the end of the file has no note that leads back to a call.
 * Its row has the first template argument as a symbol, such as "<int".
 */
static void add_instances(Json *rows, const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(INSTANCE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *argument = g_match_info_fetch(match, 1);
        add_row(rows, 0, "a template refuses this type", argument);
    }
}

static char *undefined_symbol(const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(UNDEFINED, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return NULL;
    g_autofree char *symbol = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    return text_printable(symbol, -1, MAX_MESSAGE_CHARACTERS);
}

static bool has_symbol(const Json *rows, const char *symbol)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "symbol"), symbol))
            return true;
    }
    return false;
}

static void add_symbol(Json *rows, int line, const char *symbol)
{
    if (!symbol || (!line && has_symbol(rows, symbol)))
        return;
    g_autofree char *message = g_strconcat("undefined symbol: ", symbol, NULL);
    add_row(rows, line, message, symbol);
}

/* The source may name only the inline function that needs the symbol, which lld gives too. */
static void add_referrer(Json *rows, const char *file, const char *line, const char *symbol)
{
    g_autofree char *object = g_strdup_printf("/%.*s.o:(", (int)strcspn(file, "."), file);
    const char *start = strstr(line, object);
    if (!start || has_symbol(rows, symbol) || !g_str_has_suffix(line, ")"))
        return;
    start += strlen(object);
    g_autofree char *referrer =
        text_printable(start, (gssize)strlen(start) - 1, MAX_MESSAGE_CHARACTERS);
    g_autofree char *message = g_strconcat("undefined symbol: ", symbol, NULL);
    add_row(rows, 0, message, referrer);
}

static void add_linker_errors(Json *rows, const char *file, const char *output)
{
    g_autofree char *escaped = g_regex_escape_string(file, -1);
    g_autofree char *pattern = g_strdup_printf("(?:^|[ /(])%s:(\\d+)", escaped);
    g_autoptr(GRegex) place = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = text_lines(output);
    g_autofree char *symbol = NULL;
    for (char **line = lines; *line; line++) {
        char *next = strstr(*line, "undefined ") ? undefined_symbol(*line) : NULL;
        if (next || !g_str_has_prefix(*line, ">>>")) {
            add_symbol(rows, 0, symbol);
            g_free(symbol);
            symbol = next;
        }
        g_autoptr(GMatchInfo) match = NULL;
        if (symbol && g_regex_match(place, *line, 0, &match))
            add_symbol(rows, fetch_number(match, 1), symbol);
        else if (symbol)
            add_referrer(rows, file, *line, symbol);
    }
    add_symbol(rows, 0, symbol);
}

Json *errors_in_source(const char *file, const char *diagnostics, const char *output)
{
    Json *rows = json_array();
    add_compiler_errors(rows, file, diagnostics);
    if (!json_first(rows))
        add_linker_errors(rows, file, output);
    if (!json_first(rows))
        add_instances(rows, output);
    return rows;
}
