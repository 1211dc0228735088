#include "base/bounded.h"

#include "base/clock.h"

#define STOP_POLL_USEC 50000

typedef struct {
    BoundedCall *call;
    GStrv arguments;
    GAsyncQueue *result;
} Work;

static void *run(void *context)
{
    g_autofree Work *work = context;
    g_async_queue_push(work->result, work->call(work->arguments));
    g_async_queue_unref(work->result);
    g_strfreev(work->arguments);
    return NULL;
}

void *bounded_call(BoundedCall *call, const char *const *arguments, GDestroyNotify discard,
                   double seconds, const Stop *stop_or_null)
{
    double deadline = clock_monotonic() + seconds;
    g_autoptr(GAsyncQueue) queue = g_async_queue_new_full(discard);
    Work work = {call, g_strdupv((char **)arguments), g_async_queue_ref(queue)};
    g_thread_unref(g_thread_new("bounded", run, g_memdup2(&work, sizeof work)));

    void *result = NULL;
    do
        result = g_async_queue_timeout_pop(queue, STOP_POLL_USEC);
    while (!result && clock_monotonic() < deadline &&
           (!stop_or_null || stop_check(stop_or_null, NULL)));
    return result;
}
