#include "calls/source.h"

#include "base/text.h"

#include <string.h>

#define WIDTH 100
#define INDENT 4
#define MAX_COMMENT_CHARACTERS 20000

struct Source {
    GString *text;
    int depth;
    GPtrArray *deferred;
};

Source *source_new(int depth)
{
    Source *source = g_new(Source, 1);
    *source = (Source){g_string_new(NULL), depth, g_ptr_array_new_with_free_func(g_free)};
    return source;
}

void source_free(Source *source)
{
    g_string_free(source->text, true);
    g_ptr_array_unref(source->deferred);
    g_free(source);
}

const char *source_text(const Source *source)
{
    return source->text->str;
}

/* How much of the text to put on a line with this much room: up to the last break that fits. */
static int break_after(const char *text, int room, const char *separator)
{
    if ((int)strlen(text) <= room)
        return (int)strlen(text);
    const char *found = g_strrstr_len(text, MAX(room + 1, 0), separator);
    if (!found)
        found = strstr(text, separator);
    return found ? (int)(found - text + strlen(separator) - 1) : (int)strlen(text);
}

/* A copy in which no string literal has a comma. */
static char *without_literals(const char *line)
{
    char *code = g_strdup(line);
    bool is_inside = false;
    for (char *at = code; *at; at++) {
        if (is_inside && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_inside = !is_inside;
        else if (is_inside && *at == ',')
            *at = '.';
    }
    return code;
}

static void add_wrapped(Source *source, int margin, const char *line)
{
    g_autofree char *code = without_literals(line);
    const char *start = line;
    for (int indent = margin; *line; indent = margin + 2 * INDENT) {
        int length = break_after(code + (line - start), WIDTH - indent, ", ");
        g_string_append_printf(source->text, "%*s%.*s\n", indent, "", length, line);
        line += length + (line[length] == ' ');
    }
}

static void add_lines(Source *source, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        source->depth -= **line == '}';
        bool is_nested = **line == '\t';
        add_wrapped(source, INDENT * (source->depth + is_nested), *line + is_nested);
        source->depth += g_str_has_suffix(*line, "{");
    }
}

void source_line(Source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_lines(source, text);
}

void source_block(Source *source, const Source *body)
{
    g_string_append_printf(source->text, "{\n%s}\n", body->text->str);
}

void source_append(Source *source, const Source *more)
{
    g_string_append(source->text, more->text->str);
}

void source_verbatim(Source *source, const char *text)
{
    g_string_append(source->text, text);
}

void source_gap(Source *source)
{
    const char *end = source->text->str + source->text->len;
    if (source->text->len >= 2 && end[-2] != '\n' && end[-2] != '{')
        g_string_append_c(source->text, '\n');
}

/* A backslash that joins two lines is harmless, because each line starts with a space. */
static char *defuse(const char *text)
{
    g_autofree char *printable = text_printable(text, -1, MAX_COMMENT_CHARACTERS);
    GString *safe = g_string_new(g_strdelimit(printable, "\t", ' '));
    g_string_replace(safe, "*/", "* /", 0);
    g_string_replace(safe, "/*", "/ *", 0);
    return g_string_free(safe, false);
}

void source_comment(Source *source, const char *text)
{
    g_autofree char *safe = defuse(text);
    int margin = INDENT * source->depth;
    if (!strchr(safe, '\n') && margin + strlen(safe) + strlen("/*  */") <= WIDTH) {
        g_string_append_printf(source->text, "%*s/* %s */\n", margin, "", safe);
        return;
    }
    g_string_append_printf(source->text, "%*s/*\n", margin, "");
    g_auto(GStrv) paragraphs = g_strsplit(safe, "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        const char *rest = *paragraph;
        do {
            int length = break_after(rest, WIDTH - margin - (int)strlen(" * "),
                                     strchr(*paragraph, '(') ? ", " : " ");
            g_string_append_printf(source->text, "%*s *%s%.*s\n", margin, "", length ? " " : "",
                                   length, rest);
            rest += length + (rest[length] == ' ');
        } while (*rest);
    }
    g_string_append_printf(source->text, "%*s */\n", margin, "");
}

void source_defer(Source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(source->deferred, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

guint source_mark(const Source *source)
{
    return source->deferred->len;
}

void source_unwind(Source *source, guint mark)
{
    while (source->deferred->len > mark) {
        g_autofree char *text =
            g_ptr_array_steal_index(source->deferred, source->deferred->len - 1);
        add_lines(source, text);
    }
}
