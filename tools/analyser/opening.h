/* The directives with which a source file opens, and which other sources may share. */
#pragma once

#include "base/fault.h"

typedef struct {
    char *line; /* with no comment, and with the whole path of a header that is beside the file */
    size_t end; /* in the text */
    bool includes;
} Directive;

/* An array of Directive: each plain #include and #define, up to anything else but a comment. */
GArray *opening_read(const char *text, const char *folder);
