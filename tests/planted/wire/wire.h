/* A pull reader of tagged fields, in one header. It allocates nothing. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
    size_t at;
} WireReader;

typedef struct {
    unsigned type;
    uint64_t value;
} WireField;

static const uint8_t wire_widths[] = {0, 1, 2, 4, 8};

/* The reader borrows the bytes, which must outlive it. */
static inline void wire_init(WireReader *reader, const uint8_t *data, size_t size)
{
    reader->data = data;
    reader->size = size;
    reader->at = 0;
}

static inline int wire_fixed_(WireReader *reader, const uint8_t *widths, WireField *field)
{
#ifndef BUG_unknown_type
    if (field->type >= sizeof wire_widths)
        return -1;
#endif
    size_t width = widths[field->type];
    if (width > reader->size - reader->at)
        return -1;
    while (width-- > 0)
        field->value = field->value << 8 | reader->data[reader->at++];
    return 1;
}

static inline int wire_varint_(WireReader *reader, WireField *field)
{
    for (unsigned shift = 0; reader->at < reader->size; shift += 7) {
#ifndef BUG_long_varint
        if (shift >= 64)
            return -1;
#endif
        assert(shift < 64);
        uint8_t byte = reader->data[reader->at++];
        field->value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return 1;
    }
    return -1;
}

/* Reads the next field. Returns 1, or 0 at the end, or -1 for malformed bytes. */
static inline int wire_next(WireReader *reader, WireField *field)
{
    if (reader->at >= reader->size)
        return 0;
    field->type = reader->data[reader->at++] & 7;
    field->value = 0;
    return field->type == 7 ? wire_varint_(reader, field) : wire_fixed_(reader, wire_widths, field);
}
