/* Makes sure that a folder which the user names holds nothing that Sherpa would write over. */
#pragma once

#include "workspace/folder.h"

/*
 * For a new job, which reads the folders in `inputs`, a NULL-terminated list. If `holds_job`, an
 * earlier job that never got as far as a build is removed, unless the user has added to its files
 * or changed one. Its log and corpus stay. A refusal changes nothing.
 */
MUST_CHECK bool overwrite_check_job(const Folder *folder, bool holds_job, const char *const *inputs,
                                    GError **error);

/* For the servers of `sherpa up`. The folder need not exist, or may be the state of an earlier one.
 */
MUST_CHECK bool overwrite_check_servers(const char *path, GError **error);
