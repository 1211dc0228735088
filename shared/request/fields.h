/* Checks the members of a JSON object from a client against a table. */
#pragma once

#include "base/json.h"

#define FIELD_MAX_TEXT_BYTES 4096
#define FIELD_MAX_ITEMS 1000
#define FIELD_MAX_SECONDS (366 * 24 * 3600)

typedef enum {
    FIELD_TEXT, /* one line */
    FIELD_TEXTS,
    FIELD_FLAG,
    FIELD_NUMBER, /* from 0 to the field's maximum */
    FIELD_WHOLE,  /* likewise */
} FieldType;

typedef struct {
    const char *name; /* NULL ends the table */
    FieldType type;
    double maximum;
} Field;

/*
 * Returns a copy of the members that the table names, without those that are null. A member of the
 * wrong type fails with FAULT_INVALID and a message that begins with its name.
 */
MUST_CHECK Json *fields_read(const Json *object, const Field *fields, GError **error);
