/* Stands between libFuzzer and the harness's own mutator, if that has one. */
#include "mutator.h"

#include <string.h>

__attribute__((weak)) size_t
real_LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                             unsigned seed) __asm__("__real_LLVMFuzzerCustomMutator");
__attribute__((weak)) size_t real_LLVMFuzzerCustomCrossOver(
    const uint8_t *data, size_t size, const uint8_t *other, size_t other_size, uint8_t *out,
    size_t capacity, unsigned seed) __asm__("__real_LLVMFuzzerCustomCrossOver");

static uint64_t random_state;

size_t sherpa_random(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(random_state >> 32) % limit;
}

bool sherpa_splice(Buffer *buffer, size_t start, size_t end, Span piece)
{
    size_t size = buffer->size - (end - start) + piece.size;
    if (size > buffer->capacity)
        return false;
    memmove(buffer->data + start + piece.size, buffer->data + end, buffer->size - end);
    if (piece.size)
        memcpy(buffer->data + start, piece.data, piece.size);
    buffer->size = size;
    return true;
}

/* The harness's mutator is to draw other numbers from the seed than these. */
static void start_from(unsigned seed)
{
    random_state = ~(uint64_t)seed * 0x9E3779B97F4A7C15U;
}

WRAPPER(size_t, LLVMFuzzerCustomMutator, uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    start_from(seed);
    size_t repaired = sherpa_repair((Buffer){data, 0, capacity});
    if (repaired)
        return repaired;
    size = real_LLVMFuzzerCustomMutator ? real_LLVMFuzzerCustomMutator(data, size, capacity, seed)
                                        : sherpa_mutate(data, size, capacity);
    sherpa_repair_watch((Span){data, size});
    return size;
}

/* Given 0, libFuzzer draws again. LLVMFuzzerMutate crosses inputs too. */
WRAPPER(size_t, LLVMFuzzerCustomCrossOver, const uint8_t *data, size_t size, const uint8_t *other,
        size_t other_size, uint8_t *out, size_t capacity, unsigned seed)
{
    if (!real_LLVMFuzzerCustomCrossOver)
        return 0;
    start_from(seed);
    size_t repaired = sherpa_repair((Buffer){out, 0, capacity});
    if (repaired)
        return repaired;
    size = real_LLVMFuzzerCustomCrossOver(data, size, other, other_size, out, capacity, seed);
    sherpa_repair_watch((Span){out, size});
    return size;
}
