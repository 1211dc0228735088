/* Reads an image file that is made of chunks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t width;
    uint32_t height;
    uint32_t brightness;
    char title[16];
} ChunksInfo;

/* Fills `info` from the file's bytes. Returns 0, or -1 if they are no valid file. */
int chunks_inspect(const uint8_t *data, size_t size, ChunksInfo *info);
