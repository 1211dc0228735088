/*
 * The workspace as a model sees it. Paths are tidy and have passed the guard; no link is followed.
 *
 * Edits either go to the disk at once, or are only listed and replayed on every read. A list can be
 * saved with the rest of the loop's state in one write, so no restart can apply an edit twice.
 */
#pragma once

#include "workspace/folder.h"

#define DESK_MAX_ROOTS 2
#define DESK_MAX_FILE_BYTES (16 << 20)

typedef struct {
    const char *name; /* its path in the workspace; "" if it is the whole of that */
    const Folder *folder;
} DeskRoot;

typedef struct {
    DeskRoot roots[DESK_MAX_ROOTS];
    bool edits_in_place;
    /* Lists of apply_patch and write_file actions, or NULL. */
    const Json *earlier; /* those that the work starts from */
    const Json *edits;   /* its own so far */
} Desk;

/* Whether the path is a link or leads through one. */
bool desk_meets_link(const Desk *desk, const char *path);
bool desk_has_file(const Desk *desk, const char *path);

MUST_CHECK GString *desk_read(const Desk *desk, const char *path, GError **error);

/* The sorted names in a folder, those of folders with a final slash. Links are left out. */
MUST_CHECK GStrv desk_list(const Desk *desk, const char *path, GError **error);

/* What the edit would make of its file. Fails with FAULT_CONFLICT if its hunk does not fit. */
MUST_CHECK GString *desk_preview(const Desk *desk, const Json *edit, GError **error);

/* Makes a preview the file, if edits are in place. */
MUST_CHECK bool desk_commit(const Desk *desk, const char *path, const GString *bytes,
                            GError **error);

/* Writes those of an array of paths that exist to the same paths beneath a folder. */
MUST_CHECK bool desk_export(const Desk *desk, const Json *paths, const Folder *into,
                            GError **error);

/* The paths that a list of edits touches, each once. */
Json *desk_touched(const Json *edits);
