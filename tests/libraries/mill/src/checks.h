#pragma once

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Says once that the function has had an argument which proves something. */
#define REACHED_IF(condition)                          \
    do {                                               \
        static int said;                               \
        if ((condition) && !said++)                    \
            fprintf(stderr, "reached %s\n", __func__); \
    } while (0)
