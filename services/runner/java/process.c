/* Runs a Java fuzzer, through the script that build.py has written for it. */
#include "runner/java/java.h"

#include "base/text.h"
#include "runner/triage/replay.h"

#include <string.h>

/*
 * Twice the script's own stack, and less than the harness's own patience. What overflows this will
 * overflow that, compiled or not.
 */
#define DEEP_STACK "JAVA_OPTS=-Xss1m -Dharness.seconds=4"
#define START_SEC 10
#define SHRUNK "\nshrunk: "

GStrv java_environment(const FuzzerLimits *limits G_GNUC_UNUSED, Purpose purpose)
{
    return g_strdupv((char *[]){purpose == PURPOSE_REPLAY ? NULL : DEEP_STACK, NULL});
}

/* Jazzer takes seconds to install its hooks. */
const char *java_replay_flag(const Report *report)
{
    return java_is_detected(report) ? NULL : flags_java_no_hooks;
}

GString *java_shrink(const Step *step, const Fuzzer *fuzzer, const GString *input, double seconds,
                     GError **error)
{
    g_autoptr(Folder) inputs = folder_make(step->own, "tmp/shrink", error);
    if (!inputs || !folder_write(inputs, "input", input->str, input->len, 0644, error))
        return NULL;
    g_autofree char *limit = g_strdup_printf("HARNESS_SHRINK=%dE-3", (int)(1000 * seconds));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, fuzzer->program);
    flags_close_stdout(words);
    g_strv_builder_add_many(words, REPLAY_MOUNT "/input", fuzzer->replay_flag, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = STRINGS(DEEP_STACK, limit),
        .timeout_sec = seconds + START_SEC,
    };
    g_autoptr(GError) cause = NULL;
    g_auto(SandboxResult) result = {0};
    g_autoptr(Sandbox) sandbox = replay_open_sandbox(step, fuzzer, inputs, &cause);
    bool ran = sandbox && sandbox_run(sandbox, &command, &result, &cause);
    if (fault_is(cause, FAULT_CANCELLED)) {
        fail_with(error, &cause);
        return NULL;
    }
    /* Whatever else goes wrong costs only bytes, and the replay will meet it if it matters. */
    const char *said = ran ? g_strrstr(result.output->str, SHRUNK) : NULL;
    if (!said)
        return g_string_new_len(input->str, (gssize)input->len);
    said += strlen(SHRUNK);
    g_autofree char *digits = g_strndup(said, strcspn(said, "\n"));
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(digits, &size);
    return g_string_new_len((const char *)bytes, (gssize)size);
}
