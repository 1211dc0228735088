/* The jobs that were unfinished when all of Sherpa's services stopped, as under `sherpa up`. */
#pragma once

#include "store/store.h"

/* Whether no worker and no API is using the database. It waits briefly for any that is ending. */
MUST_CHECK bool interrupted_is_deserted(Store *store, bool *deserted, GError **error);

/* Makes them recoverable. The database must be deserted. */
MUST_CHECK bool interrupted_suspend(Store *store, GError **error);

/* Resumes those that were suspended so, unless their user had asked to stop them. */
MUST_CHECK bool interrupted_resume(Store *store, GError **error);
