#include "slabs.h"

#include <stdlib.h>
#include <string.h>

#define SLAB_BYTES 16384

typedef struct slab {
    struct slab *next;
    char *free, *end;
} slab;

static void *take(slab **slabs, size_t size)
{
    size_t rounded = (size + 15) / 16 * 16;
    if (!*slabs || (size_t)((*slabs)->end - (*slabs)->free) < rounded + 64) {
        slab *fresh = calloc(1, 32 + SLAB_BYTES);
        if (!fresh)
            return NULL;
        *fresh = (slab){*slabs, (char *)fresh + 32, (char *)fresh + 32 + SLAB_BYTES};
        *slabs = fresh;
    }
    char *piece = (*slabs)->free;
    (*slabs)->free = piece + rounded;
    return piece;
}

static char *read_quoted(slab **slabs, const char *word, size_t size)
{
#ifdef BUG_no_terminator
    char *text = take(slabs, size - 1);
#else
    char *text = take(slabs, size);
#endif
    if (text) {
        memcpy(text, word + 1, size - 1);
        text[size - 1] = '\0';
    }
    return text;
}

static char *read_hex(slab **slabs, const char *word, size_t size)
{
#ifdef BUG_odd_digits
    char *text = take(slabs, (size - 1) / 2 + 1);
#else
    char *text = take(slabs, size / 2 + 1);
#endif
    size_t count = 0;
    for (size_t i = 1; text && i < size; i += 2)
        text[count++] = (char)(word[i] | 0x40);
    if (text)
        text[count] = '\0';
    return text;
}

static char *read_repeated(slab **slabs, const char *word)
{
    size_t count = (size_t)(word[0] - '0');
#ifdef BUG_usual_count
    char *text = take(slabs, 8);
#else
    char *text = take(slabs, count + 1);
#endif
    if (text)
        memset(text, word[1] | 0x40, count);
    return text;
}

static long sum_lengths(const long *lengths, size_t count)
{
    long sum = 0;
#ifdef BUG_one_too_many
    for (size_t i = 0; count > 2 ? i <= count : i < count; i++)
#else
    for (size_t i = 0; i < count; i++)
#endif
        sum += lengths[i];
    return sum;
}

static long read_word(slab **slabs, const char *word, size_t size)
{
    const char *text = size < 2                           ? ""
                       : word[0] == '"'                   ? read_quoted(slabs, word, size)
                       : word[0] == '#'                   ? read_hex(slabs, word, size)
                       : word[0] >= '1' && word[0] <= '7' ? read_repeated(slabs, word)
                       : word[0] == '9'                   ? read_repeated(slabs, word)
                                                          : "";
    return text ? (long)size : -1;
}

long slabs_measure(const char *text, size_t size)
{
    if (size > 1000)
        return -1;
    slab *slabs = NULL;
    size_t count = 1, done = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == ' ';
    long *lengths = take(&slabs, count * sizeof *lengths);
    for (size_t start = 0, end = 0; lengths && done < count; start = ++end) {
        while (end < size && text[end] != ' ')
            end++;
        if ((lengths[done++] = read_word(&slabs, text + start, end - start)) < 0)
            lengths = NULL;
    }
    long sum = lengths ? sum_lengths(lengths, count) : -1;
    for (slab *next; slabs; slabs = next) {
        next = slabs->next;
        free(slabs);
    }
    return sum;
}
