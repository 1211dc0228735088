/* This reads as C, but its function has C++ linkage. */
#pragma once

#include <stddef.h>

int compass_read(const char *data, size_t size);
