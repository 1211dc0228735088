/* How one job got where it is: its steps, and its fuzzers' progress over time. */
#include "api/call.h"
#include "store/history.h"

#define DEFAULT_ROWS 200
#define MAX_ROWS 10000

typedef Json *Reader(Store *store, const char *job_id, int limit, GError **error);

static Json *read_history(const Call *call, Reader *reader, GError **error)
{
    double limit = DEFAULT_ROWS;
    g_autoptr(Json) job =
        call_number(call, "limit", 1, MAX_ROWS, &limit, error) ? call_job(call, error) : NULL;
    return job ? reader(call->store, json_get_text(job, "job_id"), (int)limit, error) : NULL;
}

Json *route_steps(Call *call, GError **error)
{
    return read_history(call, history_steps, error);
}

Json *route_samples(Call *call, GError **error)
{
    return call_items(read_history(call, history_samples, error));
}
