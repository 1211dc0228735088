/*
 * Edits that wait for a person's word. While one does, its step is held, so it takes no worker and
 * no budget, and outlives any restart.
 *
 * An item is {approval_id, task_id, job_id, repo, status, path, diff, reason, created_at,
 * decided_at}.
 */
#pragma once

#include "store/store.h"

#define APPROVALS_MAX_LISTED 200

/* The items with a status, or with any if that is NULL, newest first. */
MUST_CHECK Json *approvals_list(Store *store, const char *status, GError **error);

/*
 * Releases the step with the decision in its input, and returns the item. Fails with
 * FAULT_NOT_FOUND, or with FAULT_CONFLICT if it has been decided.
 */
MUST_CHECK Json *approvals_decide(Store *store, const char *id, bool approved, GError **error);

/* Denies those that have waited for longer. */
MUST_CHECK bool approvals_expire(Store *store, double seconds, GError **error);
