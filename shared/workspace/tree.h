/* Whole trees of files, with the guarantees of folder.h: no link is ever followed. */
#pragma once

#include "workspace/folder.h"

typedef enum {
    TREE_CONTINUE,
    TREE_SKIP,   /* do not enter this folder */
    TREE_FINISH, /* end the walk, with success */
    TREE_FAIL,   /* end the walk; the visitor has set the error */
} TreeAction;

/* `path` is relative to the root of the walk. */
typedef TreeAction TreeVisitor(const char *path, const struct stat *status, void *context,
                               GError **error);

/* Visits every entry in name order, a folder before its contents, to FOLDER_MAX_DEPTH. */
MUST_CHECK bool tree_walk(const Folder *root, TreeVisitor *visit, void *context, GError **error);

/*
 * Copies a file or a tree, replacing files that are there. Links are copied as links and special
 * files are left out. Copies keep their time of change and are readable by all; of the other
 * permissions only "executable" carries over.
 */
MUST_CHECK bool tree_copy(const Folder *from, const char *from_path, const Folder *to,
                          const char *to_path, GError **error);

/* Copies one entry as tree_copy would, but makes a folder without its contents. */
MUST_CHECK bool tree_copy_entry(const Folder *from, const char *from_path, const Folder *to,
                                const char *to_path, GError **error);

/* Whether both are files with the same bytes, links with the same target, or folders of any kind.
 */
bool tree_same_entry(const Folder *one, const char *path, const Folder *other,
                     const char *other_path);

/* Moves everything in `from` into `to` by renaming, and merges folders that both have. */
MUST_CHECK bool tree_merge(const Folder *from, const Folder *to, GError **error);

/* Removes a file or a tree. It is no error if there is none. */
MUST_CHECK bool tree_remove(const Folder *folder, const char *path, GError **error);

/* Removes all that a folder holds. */
MUST_CHECK bool tree_empty(const Folder *folder, GError **error);
