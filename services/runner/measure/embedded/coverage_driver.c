/*
 * Runs a harness on each file of a folder, in place of libFuzzer: driver CORPUS_FOLDER
 *
 * A child works through the files. When one of them ends the child, another child goes on from the
 * next. The counters are mapped onto the profile's file, so no way of dying loses them.
 */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_PER_INPUT 1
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

static void run_file(int folder, const char *name, size_t max_len)
{
    struct stat status;
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK);
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        size_t length = (size_t)status.st_size;
        if (length > max_len)
            length = max_len;
        uint8_t *data = malloc(length + 1);
        ssize_t size = data ? read(file, data, length) : -1;
        alarm(SECONDS_PER_INPUT);
        if (size >= 0)
            LLVMFuzzerTestOneInput(data, (size_t)size);
        free(data);
    }
    close(file);
}

int main(int argc, char **argv)
{
    struct dirent **entries = NULL;
    int folder = argc == 2 ? open(argv[1], O_RDONLY | O_DIRECTORY) : -1;
    int count = folder < 0 ? -1 : scandir(argv[1], &entries, NULL, alphasort);
    volatile int *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count < 0 || next == MAP_FAILED)
        return EXIT_FAILURE;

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

    while (*next < count) {
        pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            while (*next < count)
                run_file(folder, entries[(*next)++]->d_name, max_len);
            _exit(EXIT_SUCCESS);
        }
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
