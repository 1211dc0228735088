/* A byte below 128 counts the literals that follow. Any other counts repeats of the next byte. */
#include "runs.h"

#include <limits.h>
#include <string.h>

long runs_encode(const unsigned char *in, size_t in_size, unsigned char *out, size_t capacity)
{
    size_t written = 0;
    for (size_t at = 0; at < in_size;) {
        size_t count = 1;
        while (at + count < in_size && count < 127 && in[at + count] == in[at])
            count++;
#ifdef BUG_odd_capacity
        if (written >= capacity)
#else
        if (capacity - written < 2)
#endif
            return -1;
        out[written++] = (unsigned char)(128 + count);
        out[written++] = in[at];
        at += count;
    }
    return (long)written;
}

long runs_decode(const unsigned char *in, size_t in_size, unsigned char *out, size_t capacity)
{
    size_t written = 0;
    for (size_t at = 0; at < in_size;) {
        size_t count = in[at] & 127;
        int repeats = in[at++] & 128;
        if (count > capacity - written || (!repeats && count > in_size - at))
            return -1;
#ifndef BUG_missing_byte
        if (repeats && at == in_size)
            return -1;
#endif
        if (repeats)
            memset(out + written, in[at++], count);
        else
            memcpy(out + written, in + at, count);
        at += repeats ? 0 : count;
        written += count;
    }
    return (long)written;
}

int runs_announced_size(const unsigned char *in, size_t in_size)
{
    if (in_size < 8 || memcmp(in, "RUN1", 4) != 0)
        return -1;
    int rows = in[4] << 8 | in[5];
    int columns = in[6] << 8 | in[7];
#ifndef BUG_large_area
    if (columns > 0 && rows > INT_MAX / columns)
        return -1;
#endif
    return rows * columns;
}
