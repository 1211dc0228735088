/* The words of a format that its library spells in other ways than as string literals. */
#pragma once

#include "planner/mining/listing.h"

/* Arrays of GString, which may repeat. Declare it as: g_auto(Keywords) keywords = {0}; */
typedef struct {
    GPtrArray *runs;    /* characters that are listed or compared one after another */
    GPtrArray *magic;   /* numbers that are compared or named as a signature, in both byte orders */
    GPtrArray *markers; /* a few compared bytes, followed by one that is named as a record's tag */
    GPtrArray
        *openings; /* how a file may begin: signatures, and strings that are compared in turn */
} Keywords;

/* Reads the sources and headers in the folders that hold the API's code. */
void keywords_gather(Keywords *keywords, const Samples *samples, const Api *api);
void keywords_clear(Keywords *keywords);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keywords, keywords_clear)
