/*
 * Stands in for libFuzzer: driver LIST GUARDS RESULT
 *
 * LIST names one input on each line. RESULT gets a line "GUARD INDEX" for each of the guards below
 * GUARDS that an input exposes: the first that crashes with the guard weakened, and runs clean
 * without, each time in a process of its own. The sanitizer's report goes to RESULT.GUARD.
 *
 * A fork costs more than most inputs, so one child runs many, and only a crash is repeated alone.
 */
#include "switch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* An input hangs if it takes this much CPU time, and so many times what it took before. */
#define HANG_SEC 1
#define HANG_FACTOR 20
#define IDLE_SEC 60
#define NO_GUARD (-1)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct {
    char *path;
    bool clean;
    double seconds;
    unsigned char mattered[WEAKENED_MAX];
} Input;

/* Shared with the children. */
typedef struct {
    size_t count, next;
    Input inputs[];
} Corpus;

/* A harness with a mutator of its own refers to this, but nothing mutates here. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    (void)data;
    (void)max_size;
    return size;
}

static void run_input(const Input *input)
{
    struct stat status;
    int file = open(input->path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        abort();
    uint8_t *data = malloc((size_t)status.st_size);
    if (read(file, data, (size_t)status.st_size) != status.st_size)
        abort();
    close(file);
    struct itimerval limit = {.it_value.tv_sec = HANG_SEC + (time_t)(HANG_FACTOR * input->seconds)};
    setitimer(ITIMER_PROF, &limit, NULL);
    alarm(IDLE_SEC);
    LLVMFuzzerTestOneInput(data, (size_t)status.st_size);
    free(data);
}

static void survey(Input *input)
{
    clock_t began = clock();
    memset(weakened_mattered, 0, sizeof weakened_mattered);
    run_input(input);
    memcpy(input->mattered, weakened_mattered, sizeof input->mattered);
    input->seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
    input->clean = true;
}

static void redirect_output(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (file < 0)
        abort();
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

/* Runs inputs from `first` up to `end` in a child. Returns the one that ended it, or `end`. */
static size_t run_until_crash(Corpus *corpus, size_t first, size_t end, int guard, const char *log)
{
    corpus->next = first;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGPIPE, SIG_IGN);
        redirect_output(log);
        weakened_chosen = guard;
        for (; corpus->next < end; corpus->next++) {
            Input *input = &corpus->inputs[corpus->next];
            if (guard == NO_GUARD)
                survey(input);
            else if (input->clean && input->mattered[guard])
                run_input(input);
        }
        _exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, NULL, 0) < 0)
        exit(EXIT_FAILURE);
    return corpus->next;
}

static bool crashes_alone(Corpus *corpus, size_t index, int guard, const char *log)
{
    return run_until_crash(corpus, index, index + 1, guard, log) == index;
}

/* The index of the first input that exposes the guard, or the number of inputs. */
static size_t first_to_expose(Corpus *corpus, int guard, const char *log)
{
    for (size_t at = 0; at < corpus->count; at++) {
        if (!corpus->inputs[at].clean || !corpus->inputs[at].mattered[guard])
            continue;
        at = run_until_crash(corpus, at, corpus->count, guard, "/dev/null");
        if (at < corpus->count && !crashes_alone(corpus, at, NO_GUARD, "/dev/null") &&
            crashes_alone(corpus, at, guard, log))
            return at;
    }
    return corpus->count;
}

static Corpus *read_corpus(FILE *list)
{
    size_t count = 0;
    for (int byte = getc(list); byte != EOF; byte = getc(list))
        count += byte == '\n';
    Corpus *corpus = mmap(NULL, sizeof *corpus + count * sizeof(Input), PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (corpus == MAP_FAILED || fseek(list, 0, SEEK_SET) != 0)
        exit(EXIT_FAILURE);
    for (; corpus->count < count; corpus->count++) {
        char **path = &corpus->inputs[corpus->count].path;
        size_t room = 0;
        ssize_t length = getline(path, &room, list);
        if (length < 1)
            exit(EXIT_FAILURE);
        (*path)[length - 1] = '\0';
    }
    return corpus;
}

int main(int argc, char **argv)
{
    FILE *list = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!list)
        return EXIT_FAILURE;
    Corpus *corpus = read_corpus(list);
    fclose(list);
    long guards = strtol(argv[2], NULL, 10);
    const char *result_path = argv[3];
    FILE *result = guards <= WEAKENED_MAX ? fopen(result_path, "w") : NULL;
    if (!result)
        return EXIT_FAILURE;
    setvbuf(result, NULL, _IONBF, 0);
    argc = 1;
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);

    for (size_t at = 0; at < corpus->count; at++)
        at = run_until_crash(corpus, at, corpus->count, NO_GUARD, "/dev/null");
    for (int guard = 0; guard < guards; guard++) {
        char log[4096];
        snprintf(log, sizeof log, "%s.%d", result_path, guard);
        size_t index = first_to_expose(corpus, guard, log);
        if (index < corpus->count)
            fprintf(result, "%d %zu\n", guard, index);
    }
    return fclose(result) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
