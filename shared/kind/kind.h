/* What each kind of crash means, and how grave it is. */
#pragma once

#include "base/fault.h"

/* Kinds of one family are told apart and judged in the same way. */
typedef enum {
    FAMILY_ACCESS,     /* a bad pointer was used or freed */
    FAMILY_ALLOCATION, /* memory was lost, or too much was asked for */
    FAMILY_OPERATION,  /* undefined behaviour that involves no bad pointer */
    FAMILY_GIVING_UP,  /* the code ended the process on purpose */
    FAMILY_RECURSION,
    FAMILY_HANG,
    FAMILY_RESULT, /* nothing crashed, and what the calls gave is wrong */
} Family;

typedef struct {
    Family family;
    const char *severity; /* "high", "medium" or "low" */
    const char *cwe;      /* such as "CWE-787" */
    const char *meaning;  /* one sentence */
} KindInfo;

#define KIND_ASSERTION "assertion-failure"
#define KIND_LEAK "memory-leak"
#define KIND_NULL "null-dereference"
#define KIND_OUT_OF_MEMORY "out-of-memory"
#define KIND_ROUND_TRIP "round-trip-mismatch"
#define KIND_TIMEOUT "timeout"
#define KIND_UNINITIALISED "uninitialized-value"

/* The kind for a name that a sanitizer uses, which is that name unless several mean the same. */
const char *kind_from_tool(const char *name);

/* `writes` says that the faulty access was a write. An unlisted kind is undefined behaviour. */
const KindInfo *kind_info(const char *kind, bool writes);

/* Every kind that Sherpa knows of. `with_fingerprints` adds the other words that start one. */
GStrv kind_names(bool with_fingerprints);
