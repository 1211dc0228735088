/* Runs each input, and sees the process and its children end. */
#include "runtime.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define AWAIT_SEC 3
#define AWAIT_AT_EXIT_SEC 0.3
/* Children that nobody waits for would add up to the limit on processes. */
#define FORKS_BETWEEN_REAPING 32
/* libFuzzer's own, for a large allocation and an interruption. Its others silence report_exit. */
#define IS_ENGINE_STATUS(status) ((status) == 71 || (status) == 72)

typedef void Callback(void);

/* A harness need not have the first, nor a program a sanitizer. */
__attribute__((weak)) int
real_LLVMFuzzerInitialize(int *argc, char ***argv) __asm__("__real_LLVMFuzzerInitialize");
__attribute__((weak)) void real___sanitizer_set_death_callback(Callback *callback) __asm__(
    "__real___sanitizer_set_death_callback");
__attribute__((weak)) void
set_report_descriptor(void *descriptor) __asm__("__sanitizer_set_report_fd");
int real_LLVMFuzzerTestOneInput(const uint8_t *data,
                                size_t size) __asm__("__real_LLVMFuzzerTestOneInput");

volatile Phase sherpa_phase;
int sherpa_report_descriptor;

static pid_t fuzzer_pid;
static bool is_forked;
static bool is_replay;
static bool awaits; /* after each input, as it always does after a list */
static unsigned forks;
static long foreign_threads; /* all but those that LLVMFuzzerInitialize or an input has started */
static Callback *save_input, *report_exit;
static volatile bool *child_has_crashed; /* in memory that children share */

static void await_library(double seconds);

bool sherpa_is_fuzzer(void)
{
    return sherpa_phase == PHASE_SANITIZER || sherpa_phase == PHASE_ENGINE ||
           getpid() == fuzzer_pid;
}

static long count_threads(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? (long)status.st_nlink - 2 : 0;
}

bool sherpa_is_alone(void)
{
    return getpid() == fuzzer_pid && count_threads() <= foreign_threads;
}

static void direct_reports(void)
{
    if (set_report_descriptor)
        set_report_descriptor((void *)(intptr_t)sherpa_report_descriptor);
}

pid_t sherpa_copy_process(void)
{
    /* It runs no handler of pthread_atfork, and its end sends no SIGCHLD. */
    pid_t copy = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (copy == 0) {
        fuzzer_pid = getpid();
        sherpa_history_forget();
        direct_reports();
    }
    return copy;
}

static void on_death(void)
{
    if (!sherpa_is_fuzzer()) {
        *child_has_crashed = true;
        return;
    }
    sherpa_survival_on_end();
    sherpa_history_save();
    if (save_input)
        save_input();
}

WRAPPER(void, __sanitizer_set_death_callback, Callback *callback)
{
    save_input = callback;
}

WRAPPER(int, atexit, Callback *callback)
{
    if (sherpa_phase == PHASE_ENGINE)
        report_exit = callback;
    return real_atexit(callback);
}

/* Has the engine report it as it does a call of exit, unless it is the harness that gives up. */
static void report_abrupt_exit(void *caller)
{
    if (report_exit && sherpa_phase == PHASE_INPUT && sherpa_is_fuzzer() &&
        _Unwind_FindEnclosingFunction(caller) != (void *)real_LLVMFuzzerTestOneInput) {
        sherpa_survive(CRASH_EXIT, 0);
        report_exit();
    }
}

/* The engine ends this way after a leak, a hang or a call of exit. */
WRAPPER(_Noreturn void, _Exit, int status)
{
    sherpa_signals_report_fault();
    if (!IS_ENGINE_STATUS(status))
        report_abrupt_exit(__builtin_return_address(0));
    if (status != 0 && sherpa_is_fuzzer()) {
        sherpa_survival_on_end();
        sherpa_history_save();
    }
    real__Exit(status);
}

void sherpa_end_process(int status)
{
    real__Exit(status);
}

WRAPPER(_Noreturn void, _exit, int status)
{
    sherpa_signals_report_fault();
    report_abrupt_exit(__builtin_return_address(0));
    real__exit(status);
}

WRAPPER(_Noreturn void, quick_exit, int status)
{
    sherpa_signals_report_fault();
    report_abrupt_exit(__builtin_return_address(0));
    real_quick_exit(status);
}

/* The engine's exit handler would take a child's end for a crash. */
WRAPPER(_Noreturn void, exit, int status)
{
    sherpa_signals_report_fault();
    sherpa_survive(CRASH_EXIT, 0);
    if (sherpa_phase == PHASE_BETWEEN && !is_replay && sherpa_is_fuzzer()) {
        sherpa_survival_tally();
        /* The last inputs of a turn may have left a thread or a child at work. */
        await_library(AWAIT_AT_EXIT_SEC);
    }
    if (sherpa_is_fuzzer())
        real_exit(status);
    (void)fflush(NULL);
    real__exit(status);
}

static void in_parent(void)
{
    forks++;
}

static void in_child(void)
{
    if (sherpa_is_fuzzer())
        return;
    is_forked = true;
    sherpa_survival_arm(false);
    sherpa_signals_in_child();
    direct_reports();
}

__attribute__((constructor(101))) static void set_up(void)
{
    static bool unshared;
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    child_has_crashed = page == MAP_FAILED ? &unshared : page;
    fuzzer_pid = getpid();
    sherpa_report_descriptor = sherpa_descriptors_copy_stderr();
    if (real___sanitizer_set_death_callback)
        real___sanitizer_set_death_callback(on_death);
    pthread_atfork(NULL, in_parent, in_child);
    sherpa_phase = PHASE_SETUP;
}

WRAPPER(int, LLVMFuzzerInitialize, int *argc, char ***argv)
{
    if (sherpa_server_opens(argc, argv))
        return 0;
    long threads = count_threads();
    int result = real_LLVMFuzzerInitialize ? real_LLVMFuzzerInitialize(argc, argv) : 0;
    if (is_forked)
        real__exit(EXIT_SUCCESS);
    if (sherpa_phase == PHASE_SETUP) {
        foreign_threads = threads - count_threads();
        sherpa_descriptors_end_setup();
        if (argc && argv) {
            sherpa_keep_lists_whole(*argc, *argv);
            sherpa_survival_read_flags(*argc, *argv);
        }
        sherpa_phase = PHASE_ENGINE;
    }
    return result;
}

static void start(size_t first_size)
{
    sherpa_server_serve();
    /* A driver may have forked since the setup, and left the threads behind. */
    foreign_threads = getpid() == fuzzer_pid ? foreign_threads + count_threads() : count_threads();
    fuzzer_pid = getpid();
    *child_has_crashed = false;
    sherpa_descriptors_start();
    sherpa_signals_start();
    /* Fuzzing begins with the empty input. */
    is_replay = first_size > 0;
    awaits = getenv("HARNESS_AWAITS") != NULL;
    if (is_replay)
        return;
    sherpa_history_start();
    sherpa_survival_start();
}

/* The child has printed its report. */
static void follow_crashed_child(void)
{
    if (!*child_has_crashed)
        return;
    on_death();
    real__Exit(EXIT_FAILURE);
}

/* Returns whether any still runs. */
static bool reap_children(void)
{
    pid_t child = 0;
    while ((child = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    forks = 0;
    return child == 0;
}

double sherpa_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void await_library(double seconds)
{
    double deadline = sherpa_seconds_now() + seconds;
    while ((reap_children() || count_threads() > foreign_threads) &&
           sherpa_seconds_now() < deadline) {
        follow_crashed_child();
        sherpa_signals_note_progress();
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    follow_crashed_child();
}

void sherpa_await_library(void)
{
    await_library(AWAIT_SEC);
}

WRAPPER(int, LLVMFuzzerTestOneInput, const uint8_t *data, size_t size)
{
    if (sherpa_phase == PHASE_INPUT || sherpa_phase == PHASE_SETUP)
        return real_LLVMFuzzerTestOneInput(data, size); /* the harness calls itself */
    if (sherpa_phase == PHASE_ENGINE)
        start(size);
    sherpa_history_add(data, size);
    if (is_replay && (sherpa_replay_list(data, size) || sherpa_replay_failure(data, size)))
        return 0;
    int result = sherpa_survival_run(data, size);
    if (awaits)
        sherpa_await_library();
    return result;
}

/* A stack is searched for a crash's place as far as this frame. */
__attribute__((noinline)) int sherpa_run(const uint8_t *data, size_t size)
{
    sherpa_phase = PHASE_INPUT;
    int result = real_LLVMFuzzerTestOneInput(data, size);
    sherpa_end_input();
    return result;
}

void sherpa_end_input(void)
{
    sherpa_survival_arm(false);
    if (is_forked)
        real__exit(EXIT_SUCCESS);
    sherpa_phase = PHASE_BETWEEN;
    follow_crashed_child();
    if (forks >= FORKS_BETWEEN_REAPING)
        reap_children();
    sherpa_signals_after_input();
    sherpa_descriptors_after_input();
}
