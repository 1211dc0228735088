/* What a repository has that can start a fuzzer off: documents and phrases. */
#pragma once

#include "apimodel/api.h"
#include "workspace/sharing.h"

typedef struct Samples Samples;

/*
 * Lists the repository's files; it must outlive the result. Unless `with_fuzzing` is set, whatever
 * belongs to the repository's own fuzzing is passed over unread.
 */
MUST_CHECK Samples *samples_list(const Folder *repository, bool with_fuzzing, GError **error);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Forgets the withheld files, so that no seed, word or phrase comes from one. */
void samples_keep_shared(Samples *samples, const Sharing *sharing);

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
