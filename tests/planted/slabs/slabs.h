/* Reads words that are separated by spaces. One may be quoted, or start with # or with a count. */
#pragma once

#include <stddef.h>

/* The bytes that the words stand for, or -1 if the text is too long or memory runs out. */
long slabs_measure(const char *text, size_t size);
