/*
 * What a job has made from withheld files.
 *
 * Nothing is mined from them, but withheld code is built and indexed. Its names and strings are
 * then in the index and the dictionary, and the fuzzers learn them from its comparisons.
 */
#pragma once

#include "workspace/sharing.h"

/* Whether the corpora, the dictionary, the index and the plan may hold parts of withheld files. */
bool derived_inputs(const Sharing *sharing);

/*
 * The names in `fuzz` of the files that do: those just named, and each harness that calls, includes
 * or quotes withheld code. `source` is the job's src/. No harness is judged under SHARING_UNKNOWN.
 */
GStrv derived_files(const Sharing *sharing, const Folder *source, const Folder *fuzz);
