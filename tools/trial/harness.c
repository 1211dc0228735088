#include "harness.h"

#include "base/clock.h"
#include "base/text.h"
#include "calls/calls.h"
#include "constraints/constraints.h"
#include "crash/history.h"
#include "crash/identity.h"
#include "files.h"
#include "libfuzzer/sanitizers.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define INPUT_PATH "/tmp/trial-input"
#define OUTPUT_PATH "/tmp/trial-output"
#define RETURNS "harness: returns "
#define LEAK_OPENING "ERROR: LeakSanitizer"
#define MAX_BATCH 256
#define COUNTED_PATIENCE 4
#define LAST_WORDS_SEC 3.5

void run_clear(Run *run)
{
    g_free(run->output);
    g_clear_pointer(&run->report, report_free);
    g_free(run->signature);
    *run = (Run){0};
}

bool harness_has_time(const Harness *harness)
{
    return clock_monotonic() < harness->deadline;
}

static GStrv environment_for(const Harness *harness, const char *trace)
{
    GStrv environment =
        g_environ_setenv(g_get_environ(), CONSTRAINTS_VARIABLE, harness->rules->str, true);
    if (trace)
        environment = g_environ_setenv(environment, CALLS_TRACE_VARIABLE, trace, true);
    return sanitizers_without_symbols(environment);
}

static bool ends_within(int process, double seconds)
{
    return poll(&(struct pollfd){process, POLLIN}, 1, (int)(1000 * MAX(seconds, 0))) != 0;
}

/* `stop` is the signal for the end of its time. Returns its wait status. */
static int await(GPid child, double limit_sec, int stop, Run *run)
{
    int process = pidfd_open(child, 0);
    run->was_stopped = !ends_within(process, limit_sec);
    if (run->was_stopped)
        kill(child, stop);
    if (run->was_stopped && !ends_within(process, LAST_WORDS_SEC))
        kill(child, SIGKILL);
    close(process);
    int status = 0;
    struct rusage usage = {0};
    wait4(child, &status, 0, &usage);
    run->cpu_sec = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
    return status;
}

static char *read_output(void)
{
    char *output = NULL;
    size_t size = 0;
    if (!g_file_get_contents(OUTPUT_PATH, &output, &size, NULL))
        output = g_strdup("");
    for (char *nul = output; (nul = memchr(nul, '\0', size - (size_t)(nul - output)));)
        *nul = ' ';
    return output;
}

static void take_output(Harness *harness, const char *output, bool has_failed, Run *run)
{
    run->has_failed = has_failed;
    run->output = has_failed ? symbols_resolve(harness->symbols, output) : g_strdup(output);
    run->report = has_failed ? report_parse(run->output, harness->source) : NULL;
    run->signature = run->report ? identity_signature(run->report) : NULL;
}

static Run launch(Harness *harness, GStrvBuilder *words, GStrv environment, double limit_sec,
                  int stop)
{
    g_auto(GStrv) argv = g_strv_builder_end(words);
    environment = harness->detects_leaks ? environment : sanitizers_without_leaks(environment);
    Run run = {0};
    GPid child = 0;
    unlink(HARNESS_ARTIFACT);
    int output = open(OUTPUT_PATH, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_autoptr(GError) error = NULL;
    bool started = g_spawn_async_with_fds(
        NULL, argv, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
        NULL, &child, -1, output, output, &error);
    close(output);
    g_strfreev(environment);
    if (!started) {
        run.output = g_strdup(error->message);
        return run;
    }
    int status = await(child, limit_sec, stop, &run);
    g_autofree char *said = read_output();
    take_output(harness, said, status != 0, &run);
    return run;
}

/* With no `fuzzing`, for a replay. */
static GStrvBuilder *command(const Harness *harness, const Fuzzing *fuzzing)
{
    GStrvBuilder *words = g_strv_builder_new();
    FuzzerLimits limits = harness->limits;
    limits.ignores_leaks = !harness->detects_leaks;
    g_strv_builder_add(words, harness->program);
    flags_add_artifacts(words, HARNESS_ARTIFACT);
    if (fuzzing) {
        flags_add_fuzzing(words, &limits, fuzzing);
    } else {
        flags_add_replay(words, &limits);
        flags_close_stdout(words);
    }
    return words;
}

static Server *new_server(const Harness *harness)
{
    g_autoptr(GStrvBuilder) words = command(harness, NULL);
    flags_add_serving(words, &harness->limits);
    /* The engine is ready once it runs an input, which may be any file. */
    g_strv_builder_add(words, OUTPUT_PATH);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment =
        g_environ_unsetenv(environment_for(harness, NULL), HISTORY_VARIABLE);
    return server_new(argv, environment, OUTPUT_PATH);
}

void harness_forget_leak(Harness *harness)
{
    harness->leak.bytes = 0;
    g_clear_pointer(&harness->leak.report, g_free);
}

/* Notes the first leak, and gives its report to a later output that has only the size. */
static char *share_leak(Harness *harness, const char *output)
{
    const char *size = g_strrstr(output, SERVER_LEAKED);
    const char *report = size ? g_strrstr(output, LEAK_OPENING) : NULL;
    if (report && !harness->leak.report) {
        while (report > output && report[-1] != '\n')
            report--;
        harness->leak.bytes = (guint32)g_ascii_strtoull(size + strlen(SERVER_LEAKED), NULL, 10);
        harness->leak.report = g_strdup(report);
    }
    return g_strconcat(output, size && !report ? harness->leak.report : NULL, NULL);
}

static Run serve(Harness *harness, Replay replay, const char *extra, const char *level)
{
    if (!harness->server)
        harness->server = new_server(harness);
    g_autofree char *rules =
        g_strconcat(CONSTRAINTS_VARIABLE "=", harness->rules->str, extra, NULL);
    g_autofree char *trace = g_strconcat(CALLS_TRACE_VARIABLE "=", level, NULL);
    replay.settings = STRINGS(rules, trace);
    replay.timeout_sec = harness->limits.replay_timeout_sec;
    replay.memory_mb = harness->limits.memory_mb;
    replay.finds_leaks = harness->detects_leaks;
    ReplayEnd end = server_replay(harness->server, &replay);
    Run run = {.was_stopped = end == REPLAY_STOPPED};
    g_autofree char *said = read_output();
    g_autofree char *output =
        g_str_equal(level, CALLS_TRACE_CALLS) ? share_leak(harness, said) : g_steal_pointer(&said);
    take_output(harness, output, end != REPLAY_PASSED, &run);
    return run;
}

static double with_patience(const Harness *harness, double limit_sec)
{
    return harness->is_counted ? COUNTED_PATIENCE * limit_sec : limit_sec;
}

Run harness_replay(Harness *harness, GBytes *input, const char *extra, double limit_sec)
{
    files_write(INPUT_PATH, input);
    Replay replay = {.paths = (char *[]){INPUT_PATH}, 1};
    replay.limit_sec = with_patience(harness, limit_sec);
    replay.known_leak = harness->leak.bytes;
    return serve(harness, replay, extra, CALLS_TRACE_CALLS);
}

Run harness_replay_alone(Harness *harness, GBytes *input, double limit_sec)
{
    files_write(INPUT_PATH, input);
    g_autoptr(GStrvBuilder) words = command(harness, NULL);
    g_strv_builder_add(words, INPUT_PATH);
    return launch(harness, words, environment_for(harness, CALLS_TRACE_CALLS),
                  with_patience(harness, limit_sec), SIGKILL);
}

static Run serve_files(Harness *harness, Replay replay, const char *extra)
{
    while (replay.count < MAX_BATCH && replay.paths[replay.count])
        replay.count++;
    replay.limit_sec = harness->deadline - clock_monotonic();
    Run run = serve(harness, replay, extra, "1");
    /* What the last file did proves nothing if it then crashed or leaked. */
    const char *end = run.has_failed ? g_strrstr(run.output, SERVER_RUNNING) : NULL;
    for (const char *at = run.output; (at = strstr(at, RETURNS)) && (!end || at < end);) {
        at += strlen(RETURNS);
        g_hash_table_add(harness->completed, g_strndup(at, strcspn(at, " \n")));
    }
    return run;
}

Run harness_replay_files(Harness *harness, char *const *paths, const char *extra)
{
    return serve_files(harness, (Replay){.paths = paths}, extra);
}

Run harness_screen(Harness *harness, char *const *paths, bool is_hasty)
{
    Replay replay = {.paths = paths, .finds_news = true};
    replay.known_leak = is_hasty ? SERVER_ANY_LEAK : 0;
    return serve_files(harness, replay, "");
}

Run harness_fuzz(Harness *harness, Fuzzing fuzzing, char *const *arguments, double seconds)
{
    fuzzing.detects_leaks = fuzzing.is_silent = true;
    g_autoptr(GStrvBuilder) words = command(harness, &fuzzing);
    g_strv_builder_addv(words, (const char **)arguments);
    /* At this signal libFuzzer ends between two inputs. */
    return launch(harness, words, environment_for(harness, NULL), seconds, SIGUSR1);
}
