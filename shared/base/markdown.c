#include "base/markdown.h"

#include "base/text.h"

#include <stdint.h>
#include <string.h>

#define MAX_INLINE_CHARACTERS 4000
#define SHORTEST_FENCE 3

static char *on_one_line(const char *text)
{
    return g_strdelimit(text_printable(text, -1, MAX_INLINE_CHARACTERS), "\n\t", ' ');
}

/* More backticks than the text has in a row, so that it cannot end them. */
static char *fence_for(const char *text, size_t shortest)
{
    size_t length = shortest;
    for (const char *at = text; (at = strchr(at, '`'));) {
        size_t run = strspn(at, "`");
        length = MAX(length, run + 1);
        at += run;
    }
    return g_strnfill(length, '`');
}

void markdown_code(GString *page, const char *text)
{
    g_autofree char *line = on_one_line(text);
    if (!*line)
        return;
    /* A table is cut into cells before code is recognised, and an escape would show elsewhere. */
    if (strchr(line, '|')) {
        markdown_text(page, line);
        return;
    }
    g_autofree char *fence = fence_for(line, 1);
    const char *padding = strchr(line, '`') ? " " : "";
    g_string_append_printf(page, "%s%s%s%s%s", fence, padding, line, padding, fence);
}

void markdown_text(GString *page, const char *text)
{
    g_autofree char *line = on_one_line(text);
    for (const char *at = line; *at; at++) {
        bool within_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (*at == '<')
            g_string_append(page, "&lt;");
        else if (strchr("\\`*[]>|&#~$", *at) || (*at == '_' && !within_word))
            g_string_append_printf(page, "\\%c", *at);
        else
            g_string_append_c(page, *at);
    }
}

void markdown_block(GString *page, const char *text)
{
    g_autofree char *lines = g_strchomp(text_printable(text, -1, SIZE_MAX));
    g_autofree char *fence = fence_for(lines, SHORTEST_FENCE);
    g_string_append_printf(page, "%stext\n%s\n%s\n\n", fence, lines, fence);
}
