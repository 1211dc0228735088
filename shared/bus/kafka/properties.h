/* The operator's file of librdkafka properties. It holds secrets, so no error quotes a value. */
#pragma once

#include "base/fault.h"

#define PROPERTIES_MAX_BYTES (256 << 10)

typedef struct {
    char *name; /* in lower case */
    char *value;
    int line;
} Property;

/* An array of Property, each of which librdkafka accepts. Fails with the number of a wrong line. */
MUST_CHECK GPtrArray *properties_parse(const char *text, GError **error);

/* The same from a file. An empty path stands for an empty file. */
MUST_CHECK GPtrArray *properties_read(const char *path, GError **error);
