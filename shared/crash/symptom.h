/* What a crash looks like to the caller, and so which mistakes of a caller could explain it. */
#pragma once

#include "crash/report.h"

typedef enum {
    SYMPTOM_LIFETIME = 1 << 0, /* memory is used or freed after its end, or by the wrong means */
    SYMPTOM_LEAK = 1 << 1,
    SYMPTOM_BOUNDS = 1 << 2,
    SYMPTOM_REFUSAL = 1 << 3, /* a null or wild pointer, a failed assertion, an exit */
    SYMPTOM_ARITHMETIC = 1 << 4,
    SYMPTOM_EXCESS = 1 << 5,  /* of time, memory or stack */
    SYMPTOM_MISREAD = 1 << 6, /* the harness itself read what it was given */
} Symptom;

Symptom symptom_of(const Report *report);

/* The block of the heap that a bad access was in or near. All is 0 if the report names none. */
typedef struct {
    guint64 start, size;
    bool is_near; /* the access is so close that it was meant for this block */
} Block;

Block symptom_block(const Report *report);

bool symptom_is_write(const Report *report);
