/*
 * What Git tracks in the user's own checkout. It runs this machine's Git with no sandbox, so it is
 * for the commands; a service reads the job's record.
 */
#pragma once

#include "workspace/sharing.h"

/*
 * The files that Git tracks in a folder, those of its submodules included; `withheld` has
 * the untracked ones that it does not ignore.
 * *tracked is NULL if the folder has no Git: it is not the top of a checkout, and no checkout above
 * tracks anything in it.
 */
MUST_CHECK bool tracked_list(const Folder *folder, Sharing **tracked, GError **error);

/*
 * The job's sharing, brought up to date from the folder that it ran on, if that is still there. A
 * withheld file that has been added to Git since, as it was, is shared. For a job with no record,
 * so is each file of its `commit`, which may be "", and everything if `checkout_path` is a URL.
 */
MUST_CHECK Sharing *tracked_review(const Folder *job, const char *checkout_path, const char *commit,
                                   GError **error);
