/*
 * Git repositories on this machine.
 *
 * Git never sees the user's own. Its user may not be able to read it, and the configuration there
 * can name programs to run and hold passwords. It gets a copy of just the parts that it needs.
 */
#pragma once

#include "origin/origin.h"
#include "workspace/folder.h"

typedef enum {
    LOCAL_INDEX,   /* the references, and which files are tracked or excluded */
    LOCAL_HISTORY, /* the references and every object */
} LocalParts;

/* Opens a local origin's folder, or fails with FAULT_SOURCE. */
MUST_CHECK Folder *local_open(const Origin *origin, GError **error);

bool local_is_bare(const Folder *folder);

/* Whether the folder is the top of a working tree. */
bool local_has_git(const Folder *folder);

/* The nearest folder above this one that has Git, or NULL. */
Folder *local_find_checkout(const Folder *folder);

/* Makes a Git directory in `into`. Fails with FAULT_SOURCE if the folder is no repository. */
MUST_CHECK bool local_copy_git(const Folder *folder, LocalParts parts, const Folder *into,
                               GError **error);
