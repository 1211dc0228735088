/* What an export takes of a job, given the files that its source withholds, and the account of it.
 */
#pragma once

#include "workspace/sharing.h"

typedef struct {
    Sharing *sharing;
    GStrv derived;   /* the names in fuzz/ that stay behind */
    Json *dropped;   /* the names of the fuzzers that do */
    bool has_commit; /* of the job's source */
} Selection;

/* Takes out of the recipe each fuzzer and dictionary that stays behind. Fails if no fuzzer is left.
 */
MUST_CHECK Selection *selection_make(const Folder *job, const Json *summary, Json *recipe,
                                     GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

bool selection_has_seeds(const Selection *selection);

/* Copies a file or folder of the job's fuzz/, unless it stays behind. */
MUST_CHECK bool selection_copy_harness(const Selection *selection, const Folder *job,
                                       const char *name, const Folder *into, GError **error);

/* Copies the shared files of src/ to a new folder. */
MUST_CHECK bool selection_copy_source(const Selection *selection, const Folder *job,
                                      const Folder *into, const char *name, GError **error);

/* Prints what stayed behind and how to share it; for a source with no Git, also what was written.
 */
void selection_report(const Selection *selection, const Folder *written);
