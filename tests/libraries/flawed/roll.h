/* A list of bytes with four planted bugs. */
#pragma once

#include <stddef.h>

typedef struct Roll Roll;

Roll *roll_parse(const char *data, size_t size);
void roll_free(Roll *roll);
size_t roll_count(const Roll *roll);
size_t roll_print(const Roll *roll, char *out, size_t capacity);
int roll_get(const Roll *roll, size_t index);
int roll_append(Roll *roll, char mark);
