/* A ring of keys with five faults, each of which looks like a caller's mistake and is none. */
#ifndef KEYRING_H
#define KEYRING_H

#include <stddef.h>

typedef struct Ring Ring;
typedef enum {
    CIPHER_NONE,
    CIPHER_BLOCK,
    CIPHER_STREAM,
    CIPHER_WHEEL
} Cipher;

/* Reads keys of one letter each. `text` must not be null. */
Ring *ring_parse(const char *text, size_t size);
void ring_free(Ring *ring);

/* The number of bits that a key of this cipher has, times the number of keys. */
int ring_bits(const Ring *ring, Cipher cipher);

/* The key at an index, or -1 if there is none. */
int ring_key(const Ring *ring, int index);

/* Private key in its armour: gives its strength. */
int ring_strength(const char *armour, size_t size);

/* Forgets the note. The ring stays fit for use. */
void ring_reset(Ring *ring);

#endif
