/* The harnesses that a repository already has. */
#pragma once

#include "workspace/folder.h"

#define EXISTING_MAX 32

/* The paths of the files under `subdir` that define a libFuzzer entry point, at most EXISTING_MAX.
 */
MUST_CHECK GPtrArray *existing_find(const Folder *repository, const char *subdir, GError **error);

/* Whether a file of this name can be compiled as a harness. */
bool existing_is_source(const char *path);

/* A file's name without its folder and extension. */
char *existing_stem(const char *path);
