#include "keyring.h"

#include <assert.h>
#include <stdlib.h>

struct Ring {
    char *keys;
    int count;
    char *note;
    int has_note;
};

Ring *ring_parse(const char *text, size_t size)
{
    assert(text != NULL);
    if (size == 0 || size > 64)
        return NULL;
    Ring *ring = calloc(1, sizeof *ring);
    ring->keys = malloc(size);
    int depth = 0;
    for (size_t i = 0; i < size; i++) {
        depth += (text[i] == '(') - (text[i] == ')');
        assert(depth >= 0);
        if (text[i] >= 'a' && text[i] <= 'z')
            ring->keys[ring->count++] = text[i];
        if (text[i] == '#' && !ring->note)
            ring->has_note = (ring->note = calloc(1, 8)) != NULL;
    }
    return ring;
}

void ring_free(Ring *ring)
{
    if (ring->has_note)
        free(ring->note);
    free(ring->keys);
    free(ring);
}

int ring_bits(const Ring *ring, Cipher cipher)
{
    static const int bits[] = {0, 128, 256};
    return bits[cipher] * ring->count;
}

int ring_key(const Ring *ring, int index)
{
    if (index >= ring->count)
        return -1;
    return ring->keys[index];
}

int ring_strength(const char *armour, size_t size)
{
    if (size == 0 || armour[0] != '-')
        return 0;
    return armour[1];
}

void ring_reset(Ring *ring)
{
    free(ring->note);
    ring->has_note = 0;
}
