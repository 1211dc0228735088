/*
 * The promises of sandbox.h, against a real back end. That is bubblewrap, unless
 * SHERPA_TEST_DOCKER_HOST and SHERPA_TEST_DOCKER_IMAGE name a test's daemon, as
 * tests/e2e/test_sandbox.py does.
 */
#include "sandbox/sandbox.h"

#include "base/fd.h"
#include "base/text.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    Config *config;
    Stop stop;
    Folder *top; /* of mode 0700 */
    Folder *input;
    Folder *work;
    Sandbox *sandbox;
    SandboxResult result;
    GError *error;
} rig;

static void set_up(void)
{
    const char *host = g_getenv("SHERPA_TEST_DOCKER_HOST");
    const char *image = g_getenv("SHERPA_TEST_DOCKER_IMAGE");
    g_auto(GStrv) settings = g_strsplit("SHERPA_SANDBOX_PROCESSES=32 SHERPA_SANDBOX_DISK_MB=16 "
                                        "SHERPA_SANDBOX_TMP_MB=8 SHERPA_SANDBOX_MEMORY_MB=256",
                                        " ", -1);
    settings = g_environ_setenv(settings, "SHERPA_SANDBOX", host ? "docker" : "bwrap", true);
    settings = g_environ_setenv(settings, "DOCKER_HOST", host ? host : "unix:///nonexistent", true);
    settings = g_environ_setenv(settings, "SHERPA_RUNTIME_IMAGE", image ? image : "", true);
    rig.config = config_load(settings, NULL);

    umask(022);
    g_autofree char *top = g_dir_make_tmp("sandbox é, XXXXXX", NULL);
    rig.top = folder_open(top, NULL);
    rig.input = folder_make(rig.top, "input", NULL);
    rig.work = folder_make(rig.top, "work", NULL);
    SandboxSpec spec = {
        .config = rig.config,
        .stop = &rig.stop,
        .name = "test",
        .mounts = {{rig.work, "/work", true}, {rig.input, "/work/deep/input"}},
    };
    rig.sandbox = sandbox_open(&spec, &rig.error);
    cr_assert_not_null(rig.sandbox, "%s", rig.error ? rig.error->message : "");
}

static void tear_down(void)
{
    sandbox_close(rig.sandbox);
    cr_expect(tree_remove(rig.top, "work", NULL) && tree_remove(rig.top, "input", NULL));
    rmdir(folder_path(rig.top));
    folder_close(rig.work);
    folder_close(rig.input);
    folder_close(rig.top);
    sandbox_result_clear(&rig.result);
    g_clear_error(&rig.error);
    config_free(rig.config);
}

TestSuite(sandbox, .init = set_up, .fini = tear_down);

static bool run_with(const char *script, SandboxCommand command)
{
    g_clear_error(&rig.error);
    command.argv = STRINGS("sh", "-c", script);
    command.directory = "/work";
    return sandbox_run(rig.sandbox, &command, &rig.result, &rig.error);
}

static const char *output_of(const char *script)
{
    bool ran = run_with(script, (SandboxCommand){0});
    cr_assert(ran, "%s", ran ? "" : rig.error->message);
    return rig.result.output->str;
}

static void expect_stopped_at(const char *script, const char *setting)
{
    cr_assert_not(run_with(script, (SandboxCommand){0}), "%s", rig.result.output->str);
    cr_expect(fault_is(rig.error, FAULT_RESOURCE_EXHAUSTED));
    cr_expect_not_null(strstr(rig.error->message, setting), "%s", rig.error->message);
}

Test(sandbox, reports_output_and_status)
{
    cr_expect_str_eq(output_of("echo a; echo b >/dev/stderr; printf c; exit 1"), "a\nb\nc");
    cr_expect_eq(rig.result.status, 1);
    cr_expect_str_eq(output_of("kill -ABRT $$"), "");
    cr_expect_eq(rig.result.status, 128 + SIGABRT);
    cr_expect_eq(rig.result.end, SANDBOX_EXITED);

    SandboxCommand missing = {.argv = STRINGS("no-such-program")};
    cr_assert(sandbox_run(rig.sandbox, &missing, &rig.result, NULL));
    cr_expect_eq(rig.result.status, 127);
    cr_expect(sandbox_probe(rig.config, rig.config->sandbox, NULL));
}

Test(sandbox, tells_its_own_failure_from_the_commands)
{
    SandboxCommand command = {.argv = STRINGS("true"), .directory = "/nowhere"};
    cr_expect_not(sandbox_run(rig.sandbox, &command, &rig.result, &rig.error));
    cr_expect(fault_is(rig.error, FAULT_SANDBOX));
}

Test(sandbox, has_only_the_variables_that_it_was_given)
{
    g_setenv("CALLERS_OWN", "1", true);
    cr_assert(run_with("echo \"$GIVEN\"; cat /proc/*/environ 2>&1 | grep -ac CALLERS_[O]WN",
                       (SandboxCommand){.environment = STRINGS("GIVEN=a=b c")}));
    cr_expect_str_eq(rig.result.output->str, "a=b c\n0\n");
}

Test(sandbox, writes_only_where_it_may)
{
    cr_expect_str_eq(output_of("for f in / /usr /etc /dev /tmp /work /work/deep/input; do "
                               "touch $f/new 2>/dev/null && echo $f; done"),
                     "/tmp\n/work\n");
    cr_expect_str_eq(output_of("grep -E '^(CapEff|NoNewPrivs)' /proc/self/status | cut -f2"),
                     "0000000000000000\n1\n");
}

Test(sandbox, hands_its_files_back)
{
    cr_assert(folder_write_text(rig.work, "old/file", "1", NULL));
    output_of("printf 2 >>old/file; touch tool; chmod 6777 tool; chmod 0 old/file old .");
    g_autoptr(GString) text = folder_read(rig.work, "old/file", 10, NULL);
    cr_expect_str_eq(text->str, "12");
    struct stat status;
    cr_assert(folder_stat(rig.work, "tool", &status));
    cr_expect_eq(status.st_mode & ALLPERMS, 0755);
    cr_expect_eq(status.st_uid, geteuid());
}

Test(sandbox, ends_what_a_command_leaves_running)
{
    output_of("mkfifo ready; (flock 9; echo >ready; exec setsid sleep 100) 9>lock & cat ready");
    cr_expect_str_eq(output_of("flock --wait 20 lock echo free"), "free\n");
}

static bool until_marked(void *context G_GNUC_UNUSED)
{
    return !folder_has_file(rig.work, "mark");
}

static void request_stop(const char *line G_GNUC_UNUSED, void *stop)
{
    stop_request(stop);
}

Test(sandbox, ends_a_command_early_and_goes_on)
{
    cr_assert(run_with("sleep 100", (SandboxCommand){.timeout_sec = 0.2}));
    cr_expect_eq(rig.result.end, SANDBOX_TIMED_OUT);
    cr_assert(run_with("touch mark; yes", (SandboxCommand){.on_tick = until_marked}));
    cr_expect_eq(rig.result.end, SANDBOX_DISMISSED);
    cr_expect_not(run_with("echo; sleep 100",
                           (SandboxCommand){.on_line = request_stop, .context = &rig.stop}));
    cr_expect(fault_is(rig.error, FAULT_CANCELLED));
}

static void freeze_until_unlocked(const char *line G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    SCOPED_FD int lock = folder_open_file(rig.work, "lock", NULL);
    cr_expect_eq(flock(lock, LOCK_EX), 0);
}

Test(sandbox, keeps_its_deadline_while_the_service_is_frozen)
{
    output_of("touch lock");
    cr_assert(run_with("exec 9>lock; flock 9; echo; exec sleep 1000",
                       (SandboxCommand){.timeout_sec = 1, .on_line = freeze_until_unlocked}));
    cr_expect_eq(rig.result.end, SANDBOX_TIMED_OUT);
}

Test(sandbox, limits_processes)
{
    output_of("for n in $(seq 64); do sleep 100 & echo $n >started; done");
    cr_expect_neq(rig.result.status, 0);
    long started = strtol(output_of("cat started"), NULL, 10);
    cr_expect(started > 16 && started < 32, "%ld", started);
}

Test(sandbox, limits_tmp)
{
    cr_expect_not_null(strstr(output_of("head -c 12M /dev/zero >/tmp/big"), "No space left"));
}

Test(sandbox, limits_disk_even_in_a_hidden_folder)
{
    expect_stopped_at("mkdir d; exec 3>d/a 4>d/b; chmod 0 d; head -c 10M /dev/zero >&3; "
                      "head -c 10M /dev/zero >&4; sleep 100",
                      "SHERPA_SANDBOX_DISK_MB");
}

Test(sandbox, limits_one_file_at_once)
{
    expect_stopped_at("head -c 64M /dev/zero >big", "SHERPA_SANDBOX_DISK_MB");
    struct stat status;
    cr_assert(folder_stat(rig.work, "big", &status));
    cr_expect_leq(status.st_size, 17 << 20);
}

Test(sandbox, limits_memory)
{
    expect_stopped_at("python3 -c 'import time; held = b\"x\" * (400 << 20); time.sleep(100)'",
                      "SHERPA_SANDBOX_MEMORY_MB");
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

Test(sandbox, holds_a_flood_of_output_in_constant_memory)
{
    output_of("true");
    long before = peak_kilobytes();
    const char *output = output_of("echo first; head -c 200M /dev/zero | tr '\\0' x; echo last");
    cr_expect(g_str_has_prefix(output, "first\n") && g_str_has_suffix(output, "xlast\n"));
    cr_expect_leq(rig.result.output->len, SANDBOX_MAX_OUTPUT_BYTES);
    cr_expect_lt(peak_kilobytes() - before, 32 << 10);
}

Test(sandbox, runs_the_sanitizers)
{
    cr_assert(folder_write_text(rig.input, "leak.c",
                                "#include <stdlib.h>\n"
                                "int main(void) { for (int n = 9; n--;) malloc(7); }\n",
                                NULL));
    const char *output = output_of("clang -w -g -fsanitize=address deep/input/leak.c && ./a.out");
    cr_expect_not_null(strstr(output, "detected memory leaks"), "%s", output);
    cr_expect_not_null(strstr(output, "leak.c:2"), "%s", output);
    cr_expect_str_eq(output_of("for tool in cc c++ clang++ llvm-cov llvm-profdata ar nm awk make "
                               "cmake git; do command -v $tool >/dev/null || echo $tool; done"),
                     "");
}
