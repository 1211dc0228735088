/* Edits text by characters, and binary data by records or in place. */
#include "mutator.h"

#include <string.h>

#define EDIT_PERCENT 45
#define RECORD_PERCENT 15
#define MEMBER_PERCENT 20
#define NESTED_MEMBER_PERCENT 60
#define PROBE_ONE_IN 64
#define TELLING_BYTES 64
/* A binary input this long tends to have offsets and blocks, which an insertion would break. */
#define LAID_OUT_BYTES 512

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

bool sherpa_is_letter(uint8_t byte)
{
    return (byte | 32U) - 'a' < 26 || byte - (unsigned)'0' < 10 || byte == '_' || byte >= 0x80;
}

/* The choices of a plain harness may follow a short text, and most of them are zero. */
bool sherpa_is_text(Span bytes)
{
    size_t controls = 0;
    for (size_t i = 0; i < least(bytes.size, TELLING_BYTES); i++) {
        uint8_t byte = bytes.data[i];
        if (!byte && !controls && 2 * i > bytes.size)
            return true;
        controls += byte < '\t' || (byte > '\r' && byte < ' ');
    }
    return controls <= 2;
}

/* Grammars tell these classes apart, and random bytes seldom hit the small ones. */
static uint8_t draw_ascii(void)
{
    static const char *const classes[] = {"abcdefghijklmnopqrstuvwxyz",
                                          "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                                          "0123456789",
                                          " \t\n\r",
                                          "-.",
                                          "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"};
    const char *members = classes[sherpa_random(COUNT(classes))];
    return (uint8_t)members[sherpa_random(strlen(members))];
}

/* A character of UTF-8 beyond ASCII. The smaller codes are the likelier, as in tables of them. */
static size_t draw_character(uint8_t *to)
{
    size_t code = 0x80 + sherpa_random(1U << (sherpa_random(8) ? 11 + sherpa_random(7) : 20));
    size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        to[i] = (uint8_t)(0x80 | (code & 0x3F));
    to[0] = (uint8_t)(0xF00U >> size | code);
    return size;
}

static size_t draw_numeral(uint8_t *to)
{
    size_t size = 0;
    for (int part = 0; part < 3; part++) {
        if (part > 0 && sherpa_random(2))
            continue;
        if (part > 0)
            to[size++] = part == 1 ? '.' : 'e';
        if (part != 1 && sherpa_random(3) == 0)
            to[size++] = '-';
        size_t digits = 1 + sherpa_random(part == 2 || sherpa_random(2) ? 3 : 20);
        while (digits--)
            to[size++] = (uint8_t)('0' + sherpa_random(10));
    }
    return size;
}

/* Keeps a part of the text: a short one runs fast, and its changes hit what matters. */
static void crop(Buffer *text)
{
    size_t start = sherpa_random(2) ? sherpa_random(text->size) : 0;
    text->size = 1 + sherpa_random(least(text->size - start, 96));
    memmove(text->data, text->data + start, text->size);
}

/* Replaces up to one character of a text that is not empty. */
static void edit_character(Buffer *buffer)
{
    const uint8_t *text = buffer->data;
    uint8_t piece[64];
    size_t at = sherpa_random(buffer->size), end = at + 1, length = 0;
    while (at > 0 && end - at < 4 && (text[at] & 0xC0) == 0x80)
        at--;
    while (end < buffer->size && end - at < 4 && (text[end] & 0xC0) == 0x80)
        end++;
    size_t kind = sherpa_random(16);
    if (kind < 4 || (kind < 8 && text[at] >= 0x80)) {
        length = draw_character(piece);
    } else if (kind < 11) {
        piece[length++] = draw_ascii();
    } else if (kind < 14) { /* a longer run of what is there */
        for (size_t copies = 2 + sherpa_random(1U << sherpa_random(6));
             copies-- && length + end - at <= sizeof piece; length += end - at)
            memcpy(piece + length, text + at, end - at);
    } else if (kind < 15) {
        length = draw_numeral(piece);
    } else {
        crop(buffer);
        return;
    }
    sherpa_splice(buffer, at, text[at] < 0x80 && sherpa_random(2) ? at : end,
                  (Span){piece, length});
}

/* A record as binary formats have them: a tag, then small numbers. */
static void add_record(Buffer *bytes)
{
    static const size_t limits[] = {1, 1, 1, 2, 2, 9, 9, 256};
    uint8_t record[16];
    size_t length = 2 + sherpa_random(14);
    for (size_t i = 0; i < length; i++)
        record[i] = (uint8_t)sherpa_random(i ? limits[sherpa_random(COUNT(limits))] : 256);
    size_t at = sherpa_random(2) ? bytes->size : sherpa_random(bytes->size + 1);
    sherpa_splice(bytes, at, at, (Span){record, length});
}

/* A run of one byte outlasts a table of unknown size, and is still there when a tag is read. */
static void add_run(Buffer *bytes)
{
    size_t length = least((size_t)16 << sherpa_random(7), bytes->capacity - bytes->size);
    memset(bytes->data + bytes->size, (int)sherpa_random(sherpa_random(2) ? 64 : 256), length);
    bytes->size += length;
}

/* Changes a few bytes and moves no other. It passes over padding, which is most of some files. */
static void edit_in_place(Buffer *bytes)
{
    uint8_t window[64];
    size_t length = sizeof window >> sherpa_random(6), at = 0;
    for (int attempts = 0; attempts < 4; attempts++) {
        at = sherpa_random(bytes->size - length + 1);
        if (memcmp(bytes->data + at, bytes->data + at + 1, length - 1) != 0)
            break;
    }
    memcpy(window, bytes->data + at, length);
    memcpy(bytes->data + at, window, LLVMFuzzerMutate(window, length, length));
}

/* Inputs grow slowly, since small ones run fast. */
size_t sherpa_mutate(uint8_t *data, size_t size, size_t capacity)
{
    Buffer buffer = {data, size = least(size, capacity), capacity};
    bool is_text = sherpa_is_text((Span){data, size});
    size_t member_percent = sherpa_keys_nest() ? NESTED_MEMBER_PERCENT : MEMBER_PERCENT;
    if (is_text && sherpa_random(100) < member_percent && sherpa_members_edit(&buffer))
        return buffer.size;

    size_t growth = sherpa_random(16) ? 24 + size / 8 : 256 + size;
    if (size && sherpa_random(PROBE_ONE_IN) == 0)
        sherpa_repair_probe(&buffer);
    else if (is_text && size && sherpa_random(100) < EDIT_PERCENT)
        edit_character(&buffer);
    else if (!is_text && size >= LAID_OUT_BYTES && sherpa_random(4))
        edit_in_place(&buffer);
    else if (!is_text && sherpa_random(100) < RECORD_PERCENT)
        (sherpa_random(4) ? add_record : add_run)(&buffer);
    else
        return LLVMFuzzerMutate(data, size, least(capacity, size + growth));
    return buffer.size;
}
