/*
 * Runs a harness on files, in place of libFuzzer: driver FILE...
 *
 * For each one that runs clean it prints its position and those of the blocks that it ran. Every
 * file gets a process of its own, so none sees another's state. With no file it prints each block's
 * address. Like a fuzzer, it is linked with sherpa_build/runtime.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_PER_INPUT 2

typedef struct {
    uintptr_t address;
    uintptr_t flags;
} Block;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t allocated_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");
int find_leaks(void) __asm__("__lsan_do_recoverable_leak_check");
void take_flags(bool *start, bool *end) __asm__("__sanitizer_cov_bool_flag_init");
void take_blocks(const Block *start, const Block *end) __asm__("__sanitizer_cov_pcs_init");

/* The instrumentation's constructor hands these over, before main. */
static bool *flags;
static const Block *blocks;
static size_t count;

void take_flags(bool *start, bool *end)
{
    flags = start;
    count = (size_t)(end - start);
}

void take_blocks(const Block *start, const Block *end)
{
    (void)end;
    blocks = start;
}

/* A harness with a mutator of its own refers to this, but nothing mutates here. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    (void)data;
    (void)max_size;
    return size;
}

static bool runs_clean(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) < 0)
        return false;
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size);
    if (read(file, data, size) != status.st_size)
        return false;
    size_t held = allocated_bytes();
    memset(flags, 0, count);
    alarm(SECONDS_PER_INPUT);
    LLVMFuzzerTestOneInput(data, size);
    /* The search is slow, and only worth it if something is still held. */
    bool leaks = allocated_bytes() > held && find_leaks();
    free(data);
    return !leaks;
}

int main(int argc, char **argv)
{
    /* What the library prints must not pass for a trace. */
    int kept = dup(STDOUT_FILENO);
    if (kept < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return EXIT_FAILURE;
    int files = argc - 1;
    char **paths = argv + 1;
    if (files > 0 && LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    /* The library cannot close what is opened from here on. */
    int reserved = dup(kept);
    FILE *out = reserved < 0 ? NULL : fdopen(reserved, "w");
    if (!out)
        return EXIT_FAILURE;
    for (size_t block = 0; files == 0 && block < count; block++)
        (void)fprintf(out, "%#zx\n", (size_t)blocks[block].address);
    (void)fflush(out);

    for (int i = 0; i < files; i++) {
        pid_t child = fork();
        if (child == 0 && runs_clean(paths[i])) {
            (void)fprintf(out, "%d", i);
            for (size_t block = 0; block < count; block++) {
                if (flags[block])
                    (void)fprintf(out, " %zu", block);
            }
            (void)fputc('\n', out);
            (void)fflush(out);
        }
        if (child == 0)
            _exit(EXIT_SUCCESS);
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}
