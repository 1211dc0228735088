#include "sandbox/capture.h"

#include <string.h>

#define HEAD_BYTES (SANDBOX_MAX_OUTPUT_BYTES / 2)
#define NOTICE_ROOM_BYTES 64

static void report_line(Capture *capture)
{
    capture->line[capture->line_length] = '\0';
    capture->line_length = 0;
    capture->command->on_line(capture->line, capture->command->context);
}

static void split_lines(Capture *capture, const char *bytes, const char *end)
{
    while (bytes < end) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline : end) - bytes);
        size_t kept = MIN(length, SANDBOX_MAX_LINE_BYTES - capture->line_length);
        memcpy(capture->line + capture->line_length, bytes, kept);
        capture->line_length += kept;
        if (!newline)
            return;
        report_line(capture);
        bytes = newline + 1;
    }
}

static void omit_middle(Capture *capture)
{
    size_t excess = capture->text->len - (SANDBOX_MAX_OUTPUT_BYTES - NOTICE_ROOM_BYTES);
    g_string_erase(capture->text, HEAD_BYTES, (gssize)excess);
    capture->omitted_bytes += excess;
}

/* A library that prints its input prints NULs too, and one would hide the report after it. */
static void mask_nuls(char *bytes, const char *end)
{
    while ((bytes = memchr(bytes, '\0', (size_t)(end - bytes))))
        *bytes = '?';
}

void capture_add(Capture *capture, const char *bytes, size_t size)
{
    g_string_append_len(capture->text, bytes, (gssize)size);
    char *end = capture->text->str + capture->text->len;
    if (!capture->command->keeps_nul)
        mask_nuls(end - size, end);
    if (capture->command->on_line)
        split_lines(capture, end - size, end);
    /* The slack means that no byte is moved more than once or twice. */
    if (capture->text->len > SANDBOX_MAX_OUTPUT_BYTES + HEAD_BYTES)
        omit_middle(capture);
}

void capture_finish(Capture *capture)
{
    if (capture->line_length > 0)
        report_line(capture);
    if (capture->omitted_bytes == 0 && capture->text->len <= SANDBOX_MAX_OUTPUT_BYTES)
        return;
    omit_middle(capture);
    g_autofree char *notice =
        g_strdup_printf("\n[%" G_GUINT64_FORMAT " bytes left out]\n", capture->omitted_bytes);
    g_string_insert(capture->text, HEAD_BYTES, notice);
}
