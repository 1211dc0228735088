/* Checksums of whole trees: their names, contents, links and which files are executable. */
#pragma once

#include "workspace/folder.h"

/* Whether an entry counts. `path` is relative to the tree's root. */
typedef bool DigestFilter(const char *path);

void digest_add_text(GChecksum *sum, const char *text);

/* A NULL filter takes every entry. */
MUST_CHECK bool digest_add_tree(GChecksum *sum, const Folder *tree, DigestFilter *filter,
                                GError **error);

/*
 * A seal is a file with a tree's checksum, which tells later whether the tree was damaged or
 * changed. It is no defence against someone who can write both. The seal may lie in its own tree,
 * at the root and under this name.
 */
#define DIGEST_SEAL ".sherpa-seal"

MUST_CHECK bool digest_seal(const Folder *tree, const Folder *folder, const char *seal,
                            GError **error);

/* False also if there is no seal or no tree, or one cannot be read. */
bool digest_seal_holds(const Folder *tree, const Folder *folder, const char *seal);
