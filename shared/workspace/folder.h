/*
 * Files beneath a folder whose contents cannot be trusted.
 *
 * Every path is relative to the folder. None can leave it or pass through a symbolic link, and only
 * plain files are read, so nothing that a sandbox leaves behind can redirect or block a service.
 * A missing path fails with FAULT_NOT_FOUND and a full disk with FAULT_RESOURCE_EXHAUSTED.
 * A path that is read may be spelled as in base/filename.h, as it is once it has been in JSON.
 * A Folder never changes once open, so threads may share it.
 */
#pragma once

#include "base/fault.h"
#include "base/json.h"

#include <sys/stat.h>

#define FOLDER_MAX_DEPTH 100
#define FOLDER_MAX_JSON_BYTES (64 << 20)

typedef struct Folder Folder;

/* Opens a path that the user or operator chose; links in it are followed. */
MUST_CHECK Folder *folder_open(const char *path, GError **error);
/* The same, creating it and its parents first. */
MUST_CHECK Folder *folder_create(const char *path, GError **error);

/* A folder within another; folder_make creates it and its parents first. */
MUST_CHECK Folder *folder_enter(const Folder *folder, const char *path, GError **error);
MUST_CHECK Folder *folder_make(const Folder *folder, const char *path, GError **error);

void folder_close(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_close)

/* The absolute path, for messages and mounts. */
const char *folder_path(const Folder *folder);
/* The descriptor, which stays the folder's own. */
int folder_fd(const Folder *folder);

/* Whether its path still leads to it. */
bool folder_is_in_place(const Folder *folder);

/* Describes a path without following a link at its end. False if there is nothing there. */
bool folder_stat(const Folder *folder, const char *path, struct stat *status);
bool folder_has_file(const Folder *folder, const char *path);
bool folder_has_folder(const Folder *folder, const char *path);
/* What a symbolic link points to. */
MUST_CHECK char *folder_read_link(const Folder *folder, const char *path, GError **error);

/* A descriptor for reading a plain file, or -1. */
MUST_CHECK int folder_open_file(const Folder *folder, const char *path, GError **error);

/* A whole file. One larger than `limit` bytes fails with FAULT_INVALID. */
MUST_CHECK GString *folder_read(const Folder *folder, const char *path, size_t limit,
                                GError **error);
/* The last `limit` bytes of a file of any size. */
MUST_CHECK GString *folder_read_tail(const Folder *folder, const char *path, size_t limit,
                                     GError **error);
MUST_CHECK Json *folder_read_json(const Folder *folder, const char *path, GError **error);

/* Writers create missing parents and replace a file atomically. */
MUST_CHECK bool folder_write(const Folder *folder, const char *path, const void *bytes, size_t size,
                             mode_t mode, GError **error);
MUST_CHECK bool folder_write_text(const Folder *folder, const char *path, const char *text,
                                  GError **error);
MUST_CHECK bool folder_write_json(const Folder *folder, const char *path, const Json *value,
                                  GError **error);

/* Gives a plain file new contents: atomically, durably, and with the mode and owner that it had. */
MUST_CHECK bool folder_replace(const Folder *folder, const char *path, const void *bytes,
                               size_t size, GError **error);

/* The sorted names in a folder; "." lists the folder itself. */
MUST_CHECK GStrv folder_list(const Folder *folder, const char *path, GError **error);
