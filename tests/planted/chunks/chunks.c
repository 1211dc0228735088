/* After the magic number, each chunk is a type, a length, that many bytes and their sum. */
#include "chunks.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ROW_BYTES 65536

static uint32_t read_word(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static uint8_t sum_of(const uint8_t *body, size_t length)
{
    uint8_t sum = 0x5A;
    for (size_t i = 0; i < length; i++)
        sum = (uint8_t)(sum + body[i]);
    return sum;
}

static int read_header(const uint8_t *body, size_t length, ChunksInfo *info)
{
    if (length < 8)
        return -1;
    info->width = read_word(body);
    info->height = read_word(body + 4);
#ifndef BUG_row_size
    if (info->width > MAX_ROW_BYTES)
        return -1;
#endif
    uint8_t *volatile row = malloc((size_t)info->width + 1);
    if (!row)
        return -1;
    row[0] = 0;
    free(row);
    return 0;
}

static int read_palette(const uint8_t *body, size_t length, ChunksInfo *info)
{
    if (length < 1)
        return -1;
    size_t colours = body[0];
#ifndef BUG_palette_count
    if (colours > length - 1)
        return -1;
#endif
    for (size_t i = 0; i < colours; i++)
        info->brightness += body[1 + i];
    return 0;
}

static int read_title(const uint8_t *body, size_t length, ChunksInfo *info)
{
    char title[sizeof info->title] = "";
#ifndef BUG_title_length
    if (length >= sizeof title)
        return -1;
#endif
    memcpy(title, body, length);
    memcpy(info->title, title, sizeof title);
    return 0;
}

int chunks_inspect(const uint8_t *data, size_t size, ChunksInfo *info)
{
    memset(info, 0, sizeof *info);
    if (size < 4 || memcmp(data, "CHNK", 4) != 0)
        return -1;
    for (size_t at = 4; at < size;) {
        if (size - at < 3 || data[at + 1] > size - at - 3)
            return -1;
        const uint8_t *body = data + at + 2;
        size_t length = data[at + 1];
        int status = 0;
        if (data[at] == 'H')
            status = read_header(body, length, info);
        else if (data[at] == 'P')
            status = read_palette(body, length, info);
        else if (data[at] == 'T')
            status = sum_of(body, length) == body[length] ? read_title(body, length, info) : -1;
        if (status != 0)
            return -1;
        at += length + 3;
    }
    return 0;
}
