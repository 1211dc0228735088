/* Deleting a job's output folder. */
#pragma once

#include "workspace/folder.h"

/*
 * Removes what Sherpa wrote in the folder `name` of `output`, and then the folder. What the user
 * has added or changed stays, with the folders that hold it. After an interruption, call it again.
 */
MUST_CHECK bool disposal_remove_job(const Folder *output, const char *name, GError **error);
