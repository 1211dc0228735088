/* What a repository has that can start a fuzzer off: documents and phrases. */
#pragma once

#include "planner/mining/listing.h"

/*
 * An array of GBytes: documents that are likely to be the library's input, from sample files and
 * from what tests and documentation quote; with few such files, also from its signatures and keys.
 * They differ from one another, the best come first, and none is empty or over 512 KiB. Those from
 * the repository's own fuzzing only add to the others.
 */
GPtrArray *samples_mine(const Samples *samples, const Api *api);

/*
 * An array of GBytes: up to 200 texts of 2 to 120 bytes with no NUL, which tests and examples pass
 * as keys, queries and the like. Every part of the array has both plain words and expressions.
 */
GPtrArray *samples_phrases(const Samples *samples, const Api *api);
