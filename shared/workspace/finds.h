/*
 * Which inputs of a corpus the fuzzers found themselves. Only those are ever removed, so a seed
 * stays, whoever brought it and whatever its name.
 *
 * Each turn leaves a list of what it added. One step at a time reviews them: two that chose
 * differently among equal inputs would remove them all. Turns pass over an input that vanishes.
 * The steps that cannot hold the corpora, and what is redundant stays until they have ended.
 */
#pragma once

#include "workspace/folder.h"

/* `names` has a line for each input that the attempt called `author` has added to the corpus. */
MUST_CHECK bool finds_record(const Folder *job, const char *harness, const char *author,
                             const char *names, GError **error);

/* No input of the job's is removed until this descriptor is closed. It may be -1. */
int finds_hold(const Folder *job);

typedef struct Review Review;

/*
 * NULL unless a review is due, and nobody else is at one. It is due once the finds since the last
 * are half as many as that one kept, and some hundreds, and the fuzzer is old enough.
 */
Review *review_open(const Folder *job, const char *harness, double age_sec);
void review_close(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_close)

/*
 * Removes those of the `redundant` names that are finds, now or when a later review opens. None is
 * due before the fuzzer's age is `next_age_sec`.
 */
MUST_CHECK bool review_settle(Review *review, char *const *redundant, double next_age_sec,
                              GError **error);
