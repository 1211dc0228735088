/* The controls of a Java crash. harness/Experiments.java runs them all within one input. */
#include "runner/java/java.h"

#include "base/text.h"
#include "sandbox/for_step.h"
#include "workspace/corpus.h"

#include <math.h>
#include <string.h>

#define CORPUS_MOUNT "/work/corpus"
#define CONTROL "\n" CALLS_TRACE_PREFIX "control"
#define CRASHES "\n" CALLS_TRACE_PREFIX "crashes"
#define ON_SAME " same\n"
#define MAX_SECONDS 120.0

static void count_controls(const char *output, Crash *crash)
{
    g_auto(GStrv) parts = g_strsplit(output, CONTROL, -1);
    for (guint i = 1, count = g_strv_length(parts); i < count; i++) {
        g_autoptr(Calls) run = calls_read(parts[i], NULL);
        control_add(&crash->control, crash->calls, run, strstr(parts[i], CRASHES) != NULL);
        crash->control.works_on_same |=
            g_str_has_prefix(parts[i], ON_SAME) && crash->control.returned > 0;
    }
}

bool java_run_controls(const Step *step, Crash *crash, double seconds, GError **error)
{
    /* A lone call has no order to be wrong, and a JVM is dear. One that is stuck runs nothing. */
    bool is_lone =
        crash->calls->calls->len == 1 && call_subject(calls_at(crash->calls, 0)) == NO_OBJECT;
    if (is_lone || !crash->report->exception)
        return true;
    const Fuzzer *fuzzer = crash->fuzzer;
    g_autoptr(Folder) inputs = folder_make(step->own, "tmp/controls", error);
    g_autoptr(Folder) corpus = inputs ? corpus_open(step->job, fuzzer->harness_name, error) : NULL;
    if (!corpus ||
        !folder_write(inputs, "input", crash->input->str, crash->input->len, 0644, error))
        return false;
    SandboxSpec spec = sandbox_spec_for(step);
    const SandboxMount mounts[] = {
        {fuzzer->out, FUZZER_OUT_MOUNT}, {inputs, REPLAY_MOUNT}, {corpus, CORPUS_MOUNT}};
    memcpy(spec.mounts, mounts, sizeof mounts);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, fuzzer->program, flags_no_timeout, NULL);
    flags_close_stdout(words);
    g_strv_builder_add_many(words, REPLAY_MOUNT "/input", fuzzer->replay_flag, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = STRINGS((CALLS_TRACE_VARIABLE "=" CALLS_TRACE_ALL),
                               ("HARNESS_CONTROLS=" CORPUS_MOUNT), "JAVA_OPTS=-Dharness.seconds=2"),
        .timeout_sec = fmin(seconds, MAX_SECONDS),
    };
    g_autoptr(GError) cause = NULL;
    g_auto(SandboxResult) result = {0};
    g_autoptr(Sandbox) sandbox = seconds > 0 ? sandbox_open(&spec, &cause) : NULL;
    bool has_run = sandbox && sandbox_run(sandbox, &command, &result, &cause);
    if (has_run)
        count_controls(result.output->str, crash);
    crash->is_cut_short |= !has_run || result.end != SANDBOX_EXITED;
    return !fault_is(cause, FAULT_CANCELLED) || fail_with(error, &cause);
}
