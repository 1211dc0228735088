/* The texts that a repository's tests, examples and documentation quote. */
#pragma once

#include "planner/mining/listing.h"

/* What a quote's surroundings suggest, the least promising first. */
typedef enum {
    QUOTE_REMARK,   /* it is printed, names a test or a file, or reads like a message */
    QUOTE_PLAIN,    /* nothing */
    QUOTE_EXAMPLE,  /* it is an example in a text, or a dump of bytes */
    QUOTE_ARGUMENT, /* it is given to a public function that takes input */
} QuoteKind;

typedef struct {
    GString *bytes;
    QuoteKind kind;     /* the best of all its occurrences */
    const char *callee; /* the outermost call around that occurrence; may be empty */
    int count;
} Quote;

typedef struct {
    GPtrArray *all; /* Quote, each text once, in the order of discovery */
    GHashTable *by_bytes;
    GHashTable *readers; /* the unqualified names of the public functions that take input */
    GStringChunk *names;
} Quotes;

/* Reads a bounded amount, and nothing of other projects or of the repository's own fuzzing. */
Quotes *quotes_gather(const Samples *samples, const Api *api);
void quotes_free(Quotes *quotes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quotes, quotes_free)
