/* How what an attempt has made public reaches the output folder. */
#pragma once

#include "workspace/folder.h"

/* Copies it to a place from where renames alone can publish it. */
MUST_CHECK bool publish_stage(const Folder *own, GError **error);

/* The user's files that are in the way are moved, and `set_aside` gets their new paths. */
MUST_CHECK bool publish_staged(const Folder *own, const Folder *job, GPtrArray *set_aside,
                               GError **error);
