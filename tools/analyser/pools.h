/* Tells the functions that hand out pieces of one block. */
#pragma once

#include <clang-c/Index.h>

/* Both texts are interned, and empty for any other function. */
typedef struct {
    const char *size;      /* the parameter that is the size of a piece */
    const char *arguments; /* all the parameters, with commas between them */
} Pool;

/*
 * Such a function moves a lasting cursor by the size that it is asked for, at most rounded up, and
 * returns a pointer that it has computed from that cursor. It takes no bytes to copy, and moves no
 * block, as one that appends to a buffer does.
 */
Pool pools_scan(CXCursor definition);
