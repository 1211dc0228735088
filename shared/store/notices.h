/* News of bugs on its way to the webhook. Each is stored in the transaction that found it. */
#pragma once

#include "store/locked_job.h"
#include "store/store.h"

/* `about` has the finding's `project_id` and `state`. */
MUST_CHECK bool notices_add(const LockedJob *job, const Json *finding, const Json *about,
                            GError **error);

/*
 * A list of at most one, with its `id`, `body` and `tries`. Unless it is settled it comes again,
 * after pauses that double from `first_pause_sec`.
 */
MUST_CHECK Json *notices_take(Store *store, int first_pause_sec, GError **error);
MUST_CHECK bool notices_settle(Store *store, const Json *notice, GError **error);
