#include "lines.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINE 4096

struct Lines {
    char *pending; /* the line that has not ended yet */
    size_t length;
    char *marker; /* a copy of the last line that began with "@" */
    size_t count;
    int depth; /* of the blocks that "begin" has opened */
};

Lines *lines_new(void)
{
    return calloc(1, sizeof(Lines));
}

static void drop_marker(Lines *lines)
{
    free(lines->marker);
}

void lines_free(Lines *lines)
{
    drop_marker(lines);
    free(lines->pending);
    free(lines);
}

static void close_block(Lines *lines)
{
#ifndef BUG_stray_end
    if (lines->depth == 0)
        return;
#endif
    assert(lines->depth > 0);
    lines->depth--;
}

static void end_line(Lines *lines)
{
    if (lines->length == 5 && memcmp(lines->pending, "begin", 5) == 0)
        lines->depth++;
    if (lines->length == 3 && memcmp(lines->pending, "end", 3) == 0)
        close_block(lines);
    if (lines->length > 0 && lines->pending[0] == '@') {
        drop_marker(lines);
        lines->marker = memcpy(malloc(lines->length), lines->pending, lines->length);
    }
    lines->length = 0;
    lines->count++;
}

static int keep(Lines *lines, const char *data, size_t size)
{
    if (size > MAX_LINE - lines->length)
        return -1;
#ifdef BUG_second_piece
    lines->pending = realloc(lines->pending, (size > lines->length ? size : lines->length) + 1);
#else
    lines->pending = realloc(lines->pending, lines->length + size + 1);
#endif
    memcpy(lines->pending + lines->length, data, size);
    lines->length += size;
    return 0;
}

int lines_feed(Lines *lines, const char *data, size_t size)
{
    while (size > 0) {
        const char *newline = memchr(data, '\n', size);
        size_t piece = newline ? (size_t)(newline - data) : size;
        if (keep(lines, data, piece) != 0)
            return -1;
        if (!newline)
            break;
        end_line(lines);
        data += piece + 1;
        size -= piece + 1;
    }
    return 0;
}

size_t lines_finish(Lines *lines)
{
    if (lines->length > 0)
        end_line(lines);
    return lines->count;
}

void lines_reset(Lines *lines)
{
    drop_marker(lines);
#ifndef BUG_reset_marker
    lines->marker = NULL;
#endif
    lines->length = 0;
    lines->count = 0;
    lines->depth = 0;
}
