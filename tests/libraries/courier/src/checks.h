#pragma once

#include <stdio.h>
#include <stdlib.h>

/* Says once that a caller got here. */
#define REACHED(name)                             \
    do {                                          \
        static int said;                          \
        if (!said++)                              \
            fputs("reached " #name "\n", stderr); \
    } while (0)

/* Misuse is a crash, which no analysis takes for an assertion. */
#define MISUSED_IF(condition)        \
    do {                             \
        if (condition)               \
            *(volatile int *)16 = 0; \
    } while (0)
