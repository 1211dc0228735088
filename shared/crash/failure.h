/*
 * An input that makes one allocation fail. It ends in a line such as
 *
 *     #fail-allocation malloc 24 2
 *
 * for the second request for 24 bytes. sherpa_build/runtime/allocations.c reads that too.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The fuzzer prints this, and then the stack of the allocation. */
#define FAILURE_HEADING "==harness== this allocation fails:"
/* The variable of a program that says which request fails. */
#define FAILURE_COUNTDOWN "countdown"

typedef enum {
    ALLOCATOR_NONE,
    ALLOCATOR_MALLOC, /* with calloc and realloc, which compilers exchange */
    ALLOCATOR_STRDUP,
    ALLOCATOR_NEW,
    ALLOCATOR_NOTHROW,
} Allocator;

typedef struct {
    size_t input_size; /* of what the harness gets, which is all if no allocation fails */
    Allocator allocator;
    guint64 size, nth;
} Failure;

Failure failure_read(const GString *input);

/* The lines with which a program makes it fail, once it has set FAILURE_COUNTDOWN. Or NULL. */
char *failure_print(const Failure *failure, bool is_cpp);
