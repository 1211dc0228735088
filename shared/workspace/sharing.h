/*
 * Which files of a source may leave the machine, in an export or to a model.
 *
 * Those that Git tracks are shared, as they are on disk. So are those of a folder with no Git, but
 * for its dot files. The others are withheld: a build may use them, and nothing else does.
 */
#pragma once

#include "workspace/attempts.h"

/* A job's record of that, in its output folder and in the public part of its init step. */
#define SHARING_RECORD ATTEMPTS_ROOT "/sharing"

typedef enum {
    SHARING_RECORDED, /* before anything read the source */
    SHARING_LATE,     /* worked out afterwards, so seeds may have been made from withheld files */
    SHARING_UNKNOWN,  /* not worked out, so every file is withheld */
} SharingBasis;

typedef struct {
    SharingBasis basis;
    GHashTable *shared;  /* the paths of the files, and of the folders that hold them */
    GPtrArray *withheld; /* paths of files, in order */
} Sharing;

/* It shares nothing. */
Sharing *sharing_new(SharingBasis basis);
void sharing_free(Sharing *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)

void sharing_add(Sharing *sharing, const char *path);

/* Adds every file of a tree that is not Git's own. */
MUST_CHECK bool sharing_add_tree(Sharing *sharing, const Folder *source, GError **error);

/* Lists as withheld every other file of the tree. */
MUST_CHECK bool sharing_withhold_rest(Sharing *sharing, const Folder *source, GError **error);

/* Whether the file or folder is shared. A NULL `sharing` shares everything. */
bool sharing_has(const Sharing *sharing, const char *path);
/* The same for a path that comes from JSON or a tool, and is spelled as in base/filename.h. */
bool sharing_has_spelled(const Sharing *sharing, const char *spelled);

/* Whether a shared file or folder has this as the last part of its path. */
bool sharing_has_name(const Sharing *sharing, const char *name);

/* Whether it is a dot file, or lies in a dot folder. */
bool sharing_is_hidden(const char *path);

/* The first few withheld paths, for a message. */
char *sharing_name_withheld(const Sharing *sharing);

MUST_CHECK bool sharing_save(const Sharing *sharing, const Folder *job, GError **error);

/* With no record, a source that Git fetched is shared whole, and any other is SHARING_UNKNOWN. */
MUST_CHECK Sharing *sharing_load(const Folder *job, GError **error);
