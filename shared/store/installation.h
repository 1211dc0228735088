/* What belongs to the installation and to no task: saved settings, and the list of workers. */
#pragma once

#include "store/store.h"

/* An object of the saved settings. */
MUST_CHECK Json *installation_settings(Store *store, GError **error);

/* Saves the members of `changes`, all or none, and forgets those that are null. */
MUST_CHECK bool installation_save_settings(Store *store, const Json *changes, GError **error);

/* Lists a worker for the length of a lease. The next call makes up for one that fails. */
void installation_list_worker(Store *store, const char *name, const Json *nodes);

/* `name`, `nodes[]` and `slots` of the workers that are alive. */
MUST_CHECK Json *installation_workers(Store *store, GError **error);
