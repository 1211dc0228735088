/* Private to the module: the model's structs as tables, which drive making, writing and reading. */
#pragma once

#include "apimodel/api.h"

typedef enum {
    SLOT_TEXT,
    SLOT_CODE,       /* text that ends up in generated source */
    SLOT_EXPRESSION, /* the same, in the notation of expression.h */
    SLOT_FLAG,
    SLOT_INT,
    SLOT_UNSIGNED,
    SLOT_ENUM, /* stored as one of `names` */
    SLOT_BITS, /* stored as a list of `names` */
    SLOT_TEXTS,
    SLOT_CODES,
    SLOT_EXPRESSIONS,
    SLOT_INTS,
    SLOT_STRUCT,
    SLOT_STRUCTS,
} SlotKind;

typedef struct Shape Shape;

typedef struct {
    const char *key;
    size_t offset;
    SlotKind kind;
    const char *const *names;
    const Shape *shape;
    int initial; /* of SLOT_INT; a value that equals it is not stored */
} Slot;

struct Shape {
    size_t size;
    const Slot *slots; /* ends with one that has no key */
};

extern const Shape api_shape, function_shape, parameter_shape, routine_shape, record_shape,
    field_shape, enum_shape, constant_shape;

/* Appends an empty struct of this shape to one of the model's lists. */
void *schema_append(Api *api, GPtrArray *list, const Shape *shape);

/* Makes the records and enums that are in the lists known to api_record and api_enum. */
void schema_index(Api *api);
