/* Run-length coding. Each function returns the number of bytes that it wrote, or -1. */
#pragma once

#include <stddef.h>

/* Writes at most `capacity` bytes to `out`. */
long runs_encode(const unsigned char *in, size_t in_size, unsigned char *out, size_t capacity);

/* Writes at most `capacity` bytes to `out`. */
long runs_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t capacity);

/* The size that the header of an archive announces: rows times columns. -1 if it has none. */
int runs_announced_size(const unsigned char *in, size_t in_size);
