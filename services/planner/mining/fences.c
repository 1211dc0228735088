#include "planner/mining/fences.h"

#include <string.h>

#define MIN_MARKS 3

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static bool is_blank_to_end(const char *at)
{
    at += strspn(at, " \t\r");
    return !*at || *at == '\n';
}

static const char *unindented(const char *line)
{
    return line + strspn(line, " ");
}

bool fences_next(const char **text, Fence *fence)
{
    const char *line = *text;
    while (*line && strspn(unindented(line), "`") < MIN_MARKS &&
           strspn(unindented(line), "~") < MIN_MARKS)
        line = next_line(line);
    const char *mark = *unindented(line) == '`' ? "`" : "~";
    size_t marks = strspn(unindented(line), mark);
    fence->language = unindented(unindented(line) + marks);
    fence->language_length = strcspn(fence->language, "\r\n");
    fence->body = next_line(line);

    const char *divider = NULL;
    for (line = fence->body; *line; line = next_line(line)) {
        size_t closing = strspn(unindented(line), mark);
        if (closing >= marks && is_blank_to_end(unindented(line) + closing)) {
            fence->body_length = (size_t)((divider ? divider : line) - fence->body);
            *text = next_line(line);
            return true;
        }
        if (!divider && *line == '.' && is_blank_to_end(line + 1))
            divider = line;
    }
    return false;
}
