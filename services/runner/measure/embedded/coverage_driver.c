/*
 * Runs a harness on each file of a folder, in place of libFuzzer: driver CORPUS_FOLDER
 *
 * A child works through the files. When one of them ends the child, another child goes on from the
 * next. The counters are mapped onto the profile's file, so no way of dying loses them.
 * Like a fuzzer, it is linked with sherpa_build/runtime.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MICROSECONDS 25000
#define MOST_TICKS 40
#define FEWEST_TICKS 3
#define MAX_INPUT_BYTES (1 << 30)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
__attribute__((weak)) void start_address_sanitizer(void) __asm__("__asan_init");

/* A harness with a mutator of its own refers to this, but nothing mutates here. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    (void)data;
    (void)max_size;
    return size;
}

/* A corpus may have hundreds of seeds that meet one hang, so each makes the next count sooner. */
typedef struct {
    int next;
    int patience, slowest; /* in ticks; the latter of the inputs that have ended */
} Progress;

static volatile Progress *progress; /* in memory that the children share */
static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
    (void)number;
    ticks++;
    if (ticks <= MOST_TICKS && (ticks <= progress->patience || ticks <= 2 * progress->slowest))
        return;
    if (progress->patience > FEWEST_TICKS)
        progress->patience = progress->patience * 3 / 4;
    _Exit(EXIT_FAILURE);
}

/* As libFuzzer's, this clock is set once, and leaves alarm() to the library. */
static void start_clock(void)
{
    struct timeval period = {0, TICK_MICROSECONDS};
    (void)signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

/* An input with a mark in .superseded/ has been migrated to another. */
static void run_file(int folder, const char *name, size_t max_len)
{
    struct stat status;
    char mark[PATH_MAX];
    (void)snprintf(mark, sizeof mark, ".superseded/%s", name);
    if (fstatat(folder, mark, &status, 0) == 0)
        return;
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return;
    bool is_plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    size_t length = is_plain ? (size_t)status.st_size : 0;
    if (length > max_len)
        length = max_len;
    uint8_t *data = is_plain ? malloc(length + 1) : NULL;
    ssize_t size = data ? read(file, data, length) : -1;
    close(file);
    ticks = 0;
    if (size >= 0)
        LLVMFuzzerTestOneInput(data, (size_t)size);
    if (ticks > progress->slowest)
        progress->slowest = ticks;
    free(data);
}

int main(int argc, char **argv)
{
    struct dirent **entries = NULL;
    const char *corpus = argv[1];
    int count = argc != 2 ? -1 : scandir(corpus, &entries, NULL, alphasort);
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count < 0 || progress == MAP_FAILED)
        return EXIT_FAILURE;
    progress->patience = MOST_TICKS;

    /* AddressSanitizer reserves terabytes that it never uses. */
    const char *memory_mb = getenv("COVERAGE_MEMORY_MB");
    if (memory_mb && !start_address_sanitizer) {
        rlim_t bytes = (rlim_t)strtoul(memory_mb, NULL, 10) << 20;
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    }
    const char *longest = getenv("COVERAGE_MAX_LEN");
    size_t max_len = longest ? strtoul(longest, NULL, 10) : 0;
    if (max_len == 0 || max_len > MAX_INPUT_BYTES)
        max_len = MAX_INPUT_BYTES;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    /* The library cannot close what is opened from here on. */
    int folder = open(corpus, O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return EXIT_FAILURE;

    while (progress->next < count) {
        pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            start_clock();
            while (progress->next < count)
                run_file(folder, entries[progress->next++]->d_name, max_len);
            _exit(EXIT_SUCCESS);
        }
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
