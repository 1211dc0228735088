/* The header of the Apache License 2.0, which OSS-Fuzz asks for in each script and source. */
#pragma once

#include "workspace/folder.h"

/* Whether a comment of any of those languages can hold it. */
bool licence_is_holder(const char *holder);

/* Puts it into each such file that names no copyright yet. */
MUST_CHECK bool licence_apply(const Folder *project, const char *holder, GError **error);
