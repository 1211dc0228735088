/*
 * Finds a branch that depends on heap memory which nothing has set, where MemorySanitizer cannot.
 *
 * Each input runs in forks of one process, which fill new blocks with different bytes. The
 * first writes down every block of code that it enters, and the others must enter the same. If one
 * does not, and another with the first one's fill does, a search finds the allocation that is to
 * blame. The report has MemorySanitizer's form.
 */
#include "../runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_STEPS ((size_t)1 << 22)
#define FIRST_FILES 32
#define USUAL_FILL 0x00
#define KIND "use-of-uninitialized-value"

typedef enum {
    ROLE_NONE,
    ROLE_LEAD,
    ROLE_FOLLOW,
    ROLE_TRACE, /* follows, and prints the calls up to the one that strays */
    ROLE_SHOW_USE,
    ROLE_SHOW_ORIGIN,
} Role;

typedef struct {
    size_t count, allocations;
    bool has_strayed;
    uint32_t steps[MAX_STEPS];
} Path;

void print_stack(void) __asm__("__sanitizer_print_stack_trace");
int real_LLVMFuzzerTestOneInput(const uint8_t *data,
                                size_t size) __asm__("__real_LLVMFuzzerTestOneInput");

/* As numbers these are large and positive, and negative. */
static const uint8_t other_fills[] = {0x7F, 0xFF};

static uint8_t other_fill;
static Path *path; /* in memory that the forks share */
static _Thread_local Role role;
static int nowhere;
static size_t position, allocations;
static size_t refilled; /* the first so many allocations get the other fill */

static _Noreturn void stray(void)
{
    bool shows = role == ROLE_SHOW_USE;
    role = ROLE_NONE;
    path->has_strayed = true;
    if (shows)
        print_stack(); /* NOLINT(bugprone-signal-handler): the sanitizer's own handlers call it */
    _exit(EXIT_SUCCESS);
}

WRAPPER(void, __sanitizer_cov_trace_pc, void)
{
    uint32_t step = (uint32_t)(uintptr_t)__builtin_return_address(0);
    if (role == ROLE_NONE || role == ROLE_SHOW_ORIGIN)
        return;
    if (position == MAX_STEPS)
        _exit(EXIT_SUCCESS);
    if (role == ROLE_LEAD)
        path->steps[path->count++] = step;
    else if (position == path->count || path->steps[position] != step)
        stray();
    position++;
}

static void on_fault(__attribute__((unused)) int number)
{
    if (role != ROLE_LEAD && position < path->count)
        stray();
    _exit(EXIT_SUCCESS);
}

/* Fills a block from the byte `kept` on. */
static void *fill(void *block, size_t kept)
{
    if (!block || role == ROLE_NONE)
        return block;
    allocations++;
    if (role == ROLE_LEAD)
        path->allocations = allocations;
    if (role == ROLE_SHOW_ORIGIN && allocations == refilled) {
        role = ROLE_NONE;
        print_stack();
        _exit(EXIT_SUCCESS);
    }
    size_t size = malloc_usable_size(block);
    if (kept < size)
        memset((char *)block + kept, allocations <= refilled ? other_fill : USUAL_FILL,
               size - kept);
    return block;
}

WRAPPER(void *, malloc, size_t size)
{
    return fill(real_malloc(size), 0);
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    size_t kept = malloc_usable_size(block);
    return fill(real_realloc(block, size), kept);
}

WRAPPER(void *, _Znwm, size_t size)
{
    return fill(real__Znwm(size), 0);
}

WRAPPER(void *, _Znam, size_t size)
{
    return fill(real__Znam(size), 0);
}

WRAPPER(void *, _ZnwmRKSt9nothrow_t, size_t size, const void *tag)
{
    return fill(real__ZnwmRKSt9nothrow_t(size, tag), 0);
}

WRAPPER(void *, _ZnamRKSt9nothrow_t, size_t size, const void *tag)
{
    return fill(real__ZnamRKSt9nothrow_t(size, tag), 0);
}

/* A harness prints its trace of calls to a copy of stderr. */
static void silence_trace(void)
{
    struct stat errors, other;
    for (int file = STDERR_FILENO + 1; getenv("HARNESS_TRACE") && file < FIRST_FILES; file++) {
        if (fstat(STDERR_FILENO, &errors) == 0 && fstat(file, &other) == 0 &&
            errors.st_dev == other.st_dev && errors.st_ino == other.st_ino)
            dup2(nowhere, file);
    }
}

/* Returns whether the fork has left the path. */
static bool run_as(Role as, size_t count, const uint8_t *data, size_t size)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    path->has_strayed = false;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
            (void)signal(faults[i], on_fault);
        if (as != ROLE_TRACE)
            silence_trace();
        refilled = count;
        role = as;
        real_LLVMFuzzerTestOneInput(data, size);
        _exit(EXIT_SUCCESS);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return path->has_strayed;
}

/* The library's own exit would have the engine report a crash. */
WRAPPER(_Noreturn void, exit, int status)
{
    if (role != ROLE_NONE)
        on_fault(0);
    real_exit(status);
}

/* How many allocations must get the other fill for the path to change; 0 if none changes it. */
static size_t find_origin(const uint8_t *data, size_t size)
{
    path->count = path->allocations = 0;
    run_as(ROLE_LEAD, 0, data, size);
    size_t innocent = 0, guilty = path->allocations;
    bool strays = false;
    for (size_t i = 0; guilty && !strays && i < sizeof other_fills; i++) {
        other_fill = other_fills[i];
        strays = run_as(ROLE_FOLLOW, guilty, data, size);
    }
    /* What depends on the clock or on chance strays with one fill too. */
    if (!strays || run_as(ROLE_FOLLOW, 0, data, size))
        return 0;
    while (guilty - innocent > 1) {
        size_t middle = innocent + (guilty - innocent) / 2;
        *(run_as(ROLE_FOLLOW, middle, data, size) ? &guilty : &innocent) = middle;
    }
    return run_as(ROLE_FOLLOW, innocent, data, size) ? 0 : guilty;
}

WRAPPER(int, LLVMFuzzerTestOneInput, const uint8_t *data, size_t size)
{
    if (!path) {
        nowhere = open("/dev/null", O_WRONLY);
        path = mmap(NULL, sizeof *path, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (path == MAP_FAILED)
        abort();
    size_t origin = find_origin(data, size);
    bool strays = (origin || getenv("HARNESS_TRACE")) && run_as(ROLE_TRACE, origin, data, size);
    if (!origin || !strays)
        return 0;
    dprintf(STDERR_FILENO, "==%d==ERROR: FillSanitizer: " KIND "\n", getpid());
    run_as(ROLE_SHOW_USE, origin, data, size);
    dprintf(STDERR_FILENO, "  Uninitialized value was created by a heap allocation\n");
    run_as(ROLE_SHOW_ORIGIN, origin, data, size);
    dprintf(STDERR_FILENO, "SUMMARY: FillSanitizer: " KIND "\n");
    _exit(EXIT_FAILURE);
}
