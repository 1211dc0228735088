#include "agent/hunk.h"

#include "base/text.h"

#include <string.h>

static bool is_crlf(const char *at, const char *end)
{
    return at + 1 < end && at[0] == '\r' && at[1] == '\n';
}

static GString *with_plain_endings(const char *at, const char *end)
{
    GString *plain = g_string_sized_new((size_t)(end - at));
    for (; at < end; at++) {
        if (!is_crlf(at, end))
            g_string_append_c(plain, *at);
    }
    return plain;
}

/* The place in the file that lies `count` plain bytes after `at`. */
static const char *advance(const char *at, const char *end, size_t count)
{
    for (; count; count--)
        at += is_crlf(at, end) ? 2 : 1;
    return at;
}

static bool line_ends_in_crlf(const char *start, const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    newline = newline ? newline : memrchr(start, '\n', (size_t)(at - start));
    return newline && newline > start && newline[-1] == '\r';
}

static const char *find(const GString *text, const char *from, const GString *block)
{
    return memmem(from, (size_t)(text->str + text->len - from), block->str, block->len);
}

static bool replace(GString *file, const char *old, const char *new, GError **error)
{
    const char *start = text_after_mark(file->str), *end = file->str + file->len;
    g_autoptr(GString) text = with_plain_endings(start, end);
    g_autoptr(GString) before = with_plain_endings(old, old + strlen(old));
    g_autoptr(GString) after = with_plain_endings(new, new + strlen(new));

    const char *found = before->len ? find(text, text->str, before) : NULL;
    if (!found)
        return fail(error, FAULT_CONFLICT,
                    "the old block is not in the file; read it again and copy the block exactly");
    if (find(text, found + 1, before))
        return fail(error, FAULT_CONFLICT,
                    "the old block occurs more than once; add the lines around it");

    /* What both blocks share is left alone, in case its lines end in different ways. */
    size_t shortest = MIN(before->len, after->len), head = 0, tail = 0;
    while (head < shortest && before->str[head] == after->str[head])
        head++;
    while (head + tail < shortest &&
           before->str[before->len - 1 - tail] == after->str[after->len - 1 - tail])
        tail++;
    const char *from = advance(start, end, (size_t)(found - text->str) + head);
    const char *to = advance(from, end, before->len - head - tail);
    g_autoptr(GString) middle =
        g_string_new_len(after->str + head, (gssize)(after->len - head - tail));
    if (line_ends_in_crlf(start, from, end))
        g_string_replace(middle, "\n", "\r\n", 0);

    gssize position = from - file->str;
    g_string_erase(file, position, to - from);
    g_string_insert_len(file, position, middle->str, (gssize)middle->len);
    return true;
}

bool hunk_apply(GString *file, const char *old, const char *new, GError **error)
{
    g_autofree char *old_bytes = text_encode_like(old, file->str);
    g_autofree char *new_bytes = text_encode_like(new, file->str);
    if (!old_bytes || !new_bytes)
        return fail(error, FAULT_CONFLICT,
                    "the file is in Latin-1, which lacks a character of the blocks");
    return replace(file, old_bytes, new_bytes, error);
}
