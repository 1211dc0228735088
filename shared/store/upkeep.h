/* Keeps the files and rows of a job from growing with its length. */
#pragma once

#include "store/store.h"
#include "workspace/folder.h"

/*
 * Sweeps the steps' files in the job's output folder, as workspace/sweep.h describes. The caller's
 * node has returned, so its step reads nothing more.
 */
MUST_CHECK bool upkeep_sweep(Store *store, const char *job_id, int own_step, const Folder *output,
                             GError **error);

/* A job's rows are thinned after each step whose number is a multiple of this. */
#define UPKEEP_STEPS 256

/*
 * Leaves one sample of each step before the latest UPKEEP_STEPS. Of the uneventful turns before the
 * latest 1,024 steps it leaves at most as many again, evenly spread. The others go with their
 * decision, its event and their two lines of the log.
 */
MUST_CHECK bool upkeep_thin(Store *store, const char *job_id, int last_step, GError **error);
