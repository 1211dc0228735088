#include "store/interrupted.h"

#include "base/clock.h"
#include "store/jobs.h"

#define WHY "Sherpa was stopped while this job was unfinished. Resume it."
#define PATIENCE_SEC 1.0
#define POLL_SEC 0.1

/* A worker's lookout, a listener and the relay each hold an advisory lock of class 0. */
static Json *service_locks(Store *store, GError **error)
{
    return store_rows(store, error,
                      "SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database "
                      "WHERE locktype = 'advisory' AND classid = 0 "
                      "  AND datname = current_database()");
}

bool interrupted_is_deserted(Store *store, bool *deserted, GError **error)
{
    double deadline = clock_monotonic() + PATIENCE_SEC;
    while (true) {
        g_autoptr(Json) locks = service_locks(store, error);
        *deserted = locks && !json_first(locks);
        if (!locks || *deserted || clock_monotonic() > deadline)
            return locks != NULL;
        clock_sleep(POLL_SEC);
    }
}

bool interrupted_suspend(Store *store, GError **error)
{
    return jobs_suspend_all(store, WHY, error);
}

bool interrupted_resume(Store *store, GError **error)
{
    g_autoptr(Json) jobs =
        store_rows(store, error,
                   "SELECT id FROM jobs WHERE finished_at IS NULL AND status = 'recoverable' "
                   "  AND error = %s AND NOT cancel_requested ORDER BY created_at",
                   WHY);
    json_each (job, jobs) {
        ResumeAnswer answer; /* a refusal is recorded in the job */
        if (!jobs_resume(store, json_get_text(job, "id"), (ResumeOptions){0}, &answer, error))
            return false;
    }
    return jobs != NULL;
}
