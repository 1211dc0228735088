/*
 * How the inputs of generated harnesses are changed, beyond what libFuzzer does. It is linked into
 * those alone, and knows no format. libFuzzer calls it from one thread.
 *
 *   mutator.c  stands between libFuzzer and the harness's own mutator, if that has one
 *   bytes.c    edits text by characters, and binary data by records or in place
 *   members.c  edits text by its brackets, quotes, separators and tags
 *   keys.c     reads from the dictionary which keys belong within which
 *   repair.c   rewrites a checksum or length with the value that the library compared it with
 */
#pragma once

#include "../runtime/runtime.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const uint8_t *data;
    size_t size;
} Span;

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Buffer;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Changes a document or a text in place, and returns its new size. The operations call it too. */
size_t sherpa_mutate(uint8_t *data, size_t size, size_t capacity);

/* Below `limit`, which is not 0. */
size_t sherpa_random(size_t limit);
/* Puts the piece, which lies elsewhere, in place of start..end. False if there is no room. */
bool sherpa_splice(Buffer *buffer, size_t start, size_t end, Span piece);
bool sherpa_is_text(Span bytes);
bool sherpa_is_letter(uint8_t byte);

/* False if the text is unchanged. */
bool sherpa_members_edit(Buffer *text);

/* Whether the dictionary has a tree of keys. */
bool sherpa_keys_nest(void);
/* One that the library looks for within `parent`, or at the top if that is empty; or none. */
Span sherpa_keys_within(Span parent);
/* Any word of the dictionary, or none. */
Span sherpa_keys_any(void);

/* Fills a part with short numerals, so that a field of digits shows itself in a comparison. */
void sherpa_repair_probe(Buffer *bytes);
/* Says which input runs next. Now and then, its comparisons are noted. */
void sherpa_repair_watch(Span input);
/* Fills the buffer with a repair of the input that has just run. Returns its size, or 0. */
size_t sherpa_repair(Buffer buffer);
