#include "runner/triage/replay.h"

#include "base/clock.h"
#include "runner/language.h"
#include "runner/triage/sequence.h"
#include "sandbox/for_step.h"

#include <math.h>

#define ATTEMPTS 3
/* After this long without a crash there is no further attempt: the input is merely slow. */
#define PATIENCE_SEC 2
/* Past libFuzzer's own limit, for starting and for printing the report. */
#define GRACE_SEC 10
#define TIME_TO_WRITE_SEC 0.3
/* In a list, the fuzzer times each input. */
#define MAX_LIST_SEC 3600
#define MAX_TRACED_INPUTS 1000

void replay_clear(Replay *replay)
{
    g_clear_pointer(&replay->report, report_free);
    g_clear_pointer(&replay->output, g_free);
}

Sandbox *replay_open_sandbox(const Step *step, const Fuzzer *fuzzer, const Folder *inputs,
                             GError **error)
{
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){fuzzer->out, FUZZER_OUT_MOUNT};
    spec.mounts[1] = (SandboxMount){inputs, REPLAY_MOUNT};
    return sandbox_open(&spec, error);
}

GStrvBuilder *replay_command(const Fuzzer *fuzzer)
{
    GStrvBuilder *words = g_strv_builder_new();
    g_strv_builder_add(words, fuzzer->program);
    flags_add_replay(words, &fuzzer->limits);
    flags_close_stdout(words);
    g_strv_builder_add_many(words, fuzzer->replay_flag, NULL);
    return words;
}

/* If `replay` has a report already, this is the slow attempt that replaces it. */
static bool attempt(const Step *step, const Fuzzer *fuzzer, Sandbox *sandbox, guint64 listed,
                    Replay *replay, GError **error)
{
    int timeout_sec = fuzzer->limits.replay_timeout_sec;
    double needed =
        listed ? MAX_LIST_SEC : timeout_sec + flags_alarm_period_sec(timeout_sec) + GRACE_SEC;
    double allowed = fmin(needed, stop_seconds_left(step->stop) - TIME_TO_WRITE_SEC);
    if (allowed <= 0)
        return true;

    g_autoptr(GStrvBuilder) words = replay_command(fuzzer);
    g_strv_builder_add(words, REPLAY_MOUNT "/input");
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment = fuzzer_environment(fuzzer, PURPOSE_REPLAY);
    if (listed <= MAX_TRACED_INPUTS)
        environment = g_environ_setenv(environment, CALLS_TRACE_VARIABLE, CALLS_TRACE_ALL, true);
    if (replay->report)
        environment = sanitizers_with_whole_stacks(environment);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
        .timeout_sec = allowed,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox_run(sandbox, &command, &result, error))
        return false;
    if (result.end == SANDBOX_TIMED_OUT && allowed < needed)
        return true;

    replay_clear(replay);
    if (result.end == SANDBOX_EXITED && result.status != 0) {
        if (!report_check_sanitizer(result.output->str, error))
            return false;
        replay->report = fuzzer->traits->parse(result.output->str, fuzzer->harness);
    }
    replay->output = replay->report ? g_strdup(result.output->str) : NULL;
    replay->end = replay->report ? REPLAY_CRASHED : REPLAY_SURVIVED;
    return true;
}

static bool attempt_in_sandbox(const Step *step, const Fuzzer *fuzzer, const Folder *inputs,
                               guint64 listed, Replay *replay, GError **error)
{
    g_autoptr(Sandbox) sandbox = replay_open_sandbox(step, fuzzer, inputs, error);
    if (!sandbox)
        return false;

    double give_up_at = clock_monotonic() + PATIENCE_SEC;
    for (int i = 0; i < ATTEMPTS; i++) {
        if (!attempt(step, fuzzer, sandbox, listed, replay, error))
            return false;
        if (replay->end != REPLAY_SURVIVED || clock_monotonic() > give_up_at)
            break;
    }
    bool needs_more = replay->report && report_is_cut_short(replay->report);
    return !needs_more || attempt(step, fuzzer, sandbox, listed, replay, error);
}

bool replay_input(const Step *step, const Fuzzer *fuzzer, const GString *input, Replay *replay,
                  GError **error)
{
    replay_clear(replay);
    replay->end = REPLAY_CUT_SHORT;
    g_autoptr(Folder) inputs = folder_make(step->own, "tmp/replay", error);
    if (!inputs || !folder_write(inputs, "input", input->str, input->len, 0644, error))
        return false;
    g_autoptr(GError) cause = NULL;
    return attempt_in_sandbox(step, fuzzer, inputs, sequence_count_in(input), replay, &cause) ||
           fault_is(cause, FAULT_OUT_OF_TIME) || fail_with(error, &cause);
}
