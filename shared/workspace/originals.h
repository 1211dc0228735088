/*
 * Tells Sherpa's files in an output folder from the user's, so that only Sherpa's are deleted.
 *
 * Whatever a step publishes is a copy, and the original stays in the public/ of its attempt. So an
 * entry is Sherpa's if some attempt has the same at that path: a file with the same bytes, a link
 * with the same target, or a folder. Anything else the user has made or changed, whatever its name.
 */
#pragma once

#include "workspace/folder.h"

/* In an output folder. Its numbered folders hold the user's files that were in a step's way. */
#define ORIGINALS_SET_ASIDE "set-aside"

typedef struct Originals Originals;

/* It borrows the output folder. */
Originals *originals_open(const Folder *job);
void originals_close(Originals *originals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Originals, originals_close)

/* Whether a step has written something at this path, even if the copy is gone. */
bool originals_include(const Originals *originals, const char *path);

/* The first entry at or beneath `path` that is not Sherpa's, or NULL. */
char *originals_find_foreign(const Originals *originals, const char *path);

/* Removes what is Sherpa's at or beneath `path`. The rest stays, with the folders that hold it. */
MUST_CHECK bool originals_remove(const Originals *originals, const char *path, GError **error);

/*
 * Moves the user's entries that merging `incoming` into the output folder would replace into a new
 * folder of ORIGINALS_SET_ASIDE, and appends their new paths to `moved`.
 */
MUST_CHECK bool originals_make_way(const Originals *originals, const Folder *incoming,
                                   GPtrArray *moved, GError **error);
