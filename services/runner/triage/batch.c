#include "runner/triage/batch.h"

#include "base/clock.h"
#include "runner/language.h"

#include <math.h>
#include <string.h>

#define RUNNING "Running: " REPLAY_MOUNT "/"

void batch_open(Batch *batch, const Step *step, const Fuzzer *fuzzer, double seconds)
{
    *batch = (Batch){fuzzer, .ending = "", .deadline = clock_monotonic() + seconds};
    batch->inputs = folder_make(step->own, "tmp/batch", &batch->error);
    if (batch->inputs)
        batch->sandbox = replay_open_sandbox(step, fuzzer, batch->inputs, &batch->error);
}

void batch_clear(Batch *batch)
{
    g_clear_pointer(&batch->sandbox, sandbox_close);
    g_clear_pointer(&batch->inputs, folder_close);
    g_clear_error(&batch->error);
    g_clear_pointer(&batch->outputs, g_strfreev);
    g_clear_pointer(&batch->print, g_free);
}

static GStrv hand_over(Batch *batch, const GPtrArray *inputs)
{
    g_autoptr(GStrvBuilder) words = replay_command(batch->fuzzer);
    for (guint i = 0; i < inputs->len; i++) {
        g_autofree char *path = g_strdup_printf(REPLAY_MOUNT "/%u", i);
        size_t size = 0;
        const void *bytes = g_bytes_get_data(inputs->pdata[i], &size);
        g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
        g_string_append(text, batch->ending);
        if (!folder_write(batch->inputs, strrchr(path, '/') + 1, text->str, text->len, 0644,
                          &batch->error))
            return NULL;
        g_strv_builder_add(words, path);
    }
    return g_strv_builder_end(words);
}

guint batch_run(Batch *batch, const GPtrArray *inputs, double seconds)
{
    g_clear_pointer(&batch->outputs, g_strfreev);
    g_clear_pointer(&batch->print, g_free);
    double allowed = fmin(seconds, batch->deadline - clock_monotonic());
    g_auto(GStrv) argv = batch->error || allowed <= 0 ? NULL : hand_over(batch, inputs);
    g_auto(GStrv) environment =
        sanitizers_without_symbols(fuzzer_environment(batch->fuzzer, PURPOSE_REPLAY));
    if (batch->trace)
        environment = g_environ_setenv(environment, CALLS_TRACE_VARIABLE, batch->trace, true);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
        .timeout_sec = allowed,
    };
    g_auto(SandboxResult) result = {0};
    if (!argv || !sandbox_run(batch->sandbox, &command, &result, &batch->error))
        return 0;

    batch->was_stopped = result.end == SANDBOX_TIMED_OUT;
    const char *first = strstr(result.output->str, RUNNING);
    const char *last = g_strrstr(result.output->str, RUNNING);
    if (!first || (batch->was_stopped && allowed < seconds))
        return 0;
    batch->outputs = g_strsplit(first + strlen(RUNNING), RUNNING, -1);
    bool died = result.end == SANDBOX_EXITED && result.status != 0;
    g_autoptr(Report) report = died ? batch->fuzzer->traits->parse(last, "") : NULL;
    batch->print = report ? report_bare_print(report) : NULL;
    return (guint)MIN(g_ascii_strtoull(last + strlen(RUNNING), NULL, 10) + 1, inputs->len);
}

bool batch_finish(Batch *batch, GError **error)
{
    return !fault_is(batch->error, FAULT_CANCELLED) || fail_with(error, &batch->error);
}
