#include "store/status.h"

#include <glib.h>

static const struct {
    const char *name;
    JobStatus counts_as;
} statuses[STATUS_COUNT] = {
    [STATUS_QUEUED] = {"queued", STATUS_QUEUED},
    [STATUS_RUNNING] = {"running", STATUS_RUNNING},
    [STATUS_RESUMING] = {"resuming", STATUS_RUNNING},
    [STATUS_RECOVERABLE] = {"recoverable", STATUS_RUNNING},
    [STATUS_SUCCESS] = {"success", STATUS_SUCCESS},
    [STATUS_RESUMED] = {"resumed", STATUS_SUCCESS},
    [STATUS_ERROR] = {"error", STATUS_ERROR},
    [STATUS_RESUME_FAILED] = {"resume_failed", STATUS_ERROR},
};

const char *status_name(JobStatus status)
{
    return statuses[status].name;
}

JobStatus status_named(const char *name)
{
    for (JobStatus status = 0; status < STATUS_COUNT; status++) {
        if (g_str_equal(statuses[status].name, name))
            return status;
    }
    return STATUS_RUNNING;
}

JobStatus status_class(JobStatus status)
{
    return statuses[status].counts_as;
}

bool status_is_active(JobStatus status)
{
    return status < STATUS_RECOVERABLE;
}

bool status_is_final(JobStatus status)
{
    return status > STATUS_RECOVERABLE;
}
