/*
 * Replays inputs for a trial, each batch in a fork of one started fuzzer, since starting one costs
 * a hundred times what an input does. tools/trial/server.c is the other side.
 *
 * HARNESS_SERVER names a socket. A request is a ServerRequest and then its words, each with a NUL:
 * settings for the environment, an empty word, and paths. The answers are the child's process id
 * and then its wait status. Only the child initialises the harness, so it obeys those settings.
 */
#include "runtime.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVER_VARIABLE "HARNESS_SERVER"
#define SERVER_ANY_LEAK UINT32_MAX
#define SERVER_MAX_WORDS_BYTES (4 << 20)

typedef struct {
    uint32_t size;        /* of the words */
    uint32_t timeout_sec; /* of each input */
    uint32_t finds_leaks;
    uint32_t known_leak; /* so many bytes are taken for a leak with no search; 0, or any */
    uint32_t finds_news; /* it names the inputs that reach what none of such a request has */
} ServerRequest;

extern uint8_t server_counters[] __asm__("__start___sancov_cntrs") __attribute__((weak));
extern uint8_t server_counters_end[] __asm__("__stop___sancov_cntrs") __attribute__((weak));
__attribute__((weak)) size_t server_held(void) __asm__("__sanitizer_get_current_allocated_bytes");
__attribute__((weak)) int server_find_leaks(void) __asm__("__lsan_do_recoverable_leak_check");
int server_initialise(int *argc, char ***argv) __asm__("__wrap_LLVMFuzzerInitialize");
int server_test(const uint8_t *data, size_t size) __asm__("__wrap_LLVMFuzzerTestOneInput");
_Noreturn void server_exit(int status) __asm__("__real__exit");

static struct {
    bool is_open;
    int socket;
    int *argc;
    char ***argv;
    bool *seen; /* for each edge; the forks share it */
} server;

bool sherpa_server_opens(int *argc, char ***argv)
{
    const char *descriptor = getenv(SERVER_VARIABLE);
    if (!descriptor)
        return false;
    server.is_open = true;
    server.socket = (int)strtol(descriptor, NULL, 10);
    server.argc = argc;
    server.argv = argv;
    unsetenv(SERVER_VARIABLE);
    sherpa_phase = PHASE_ENGINE;
    return true;
}

static size_t server_counter_count(void)
{
    return (size_t)(server_counters_end - server_counters);
}

static bool server_take_news(void)
{
    bool has_news = false;
    for (size_t i = 0, count = server_counter_count(); i < count; i++) {
        if (server_counters[i] && !server.seen[i])
            has_news = server.seen[i] = true;
    }
    return has_news;
}

/* Gives how many more bytes are held afterwards. */
static size_t server_run_file(const char *path)
{
    size_t before = server_held ? server_held() : 0;
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        return 0;
    uint8_t *data = malloc((size_t)status.st_size);
    ssize_t size = read(file, data, (size_t)status.st_size);
    close(file);
    server_test(data, size > 0 ? (size_t)size : 0);
    free(data);
    sherpa_signals_note_progress();
    size_t after = server_held ? server_held() : 0;
    return after > before ? after - before : 0;
}

/* A search is slow, and what a library merely keeps does not grow when the input comes again. */
static void server_look_for_leak(const char *path, size_t known)
{
    size_t grown = server_run_file(path);
    if (grown && (grown == known || known == SERVER_ANY_LEAK ||
                  (server_find_leaks && server_find_leaks()))) {
        (void)fprintf(stderr, "\nLeaked bytes: %zu\n", grown);
        server_exit(EXIT_FAILURE);
    }
}

static _Noreturn void server_replay(ServerRequest request, char *word)
{
    const char *end = word + request.size;
    close(server.socket);
    (void)ftruncate(STDERR_FILENO, 0); /* of what the engine said as it started */
    for (; *word; word += strlen(word) + 1)
        putenv(word);
    sherpa_phase = PHASE_SETUP;
    server_initialise(server.argc, server.argv);
    /* The engine takes every tick for a timeout, since its own input began long ago. */
    struct timeval period = {request.timeout_sec, 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);

    for (const char *path = word + 1; path < end; path += strlen(path) + 1) {
        (void)fprintf(stderr, "Running: %s\n", path);
        if (server_run_file(path) && request.finds_leaks)
            server_look_for_leak(path, request.known_leak);
        if (request.finds_news && server_take_news())
            (void)fprintf(stderr, "\nNew code: %s\n", path);
    }
    server_exit(EXIT_SUCCESS);
}

static bool server_receive(void *into, size_t size)
{
    return recv(server.socket, into, size, MSG_WAITALL) == (ssize_t)size;
}

static void *server_map(size_t size, int sharing)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        server_exit(EXIT_FAILURE);
    return memory;
}

void sherpa_server_serve(void)
{
    if (!server.is_open)
        return;
    server.is_open = false;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    server.seen = server_map(server_counter_count() + 1, MAP_SHARED);
    char *words = server_map(SERVER_MAX_WORDS_BYTES, MAP_PRIVATE);
    for (ServerRequest request; server_receive(&request, sizeof request) &&
                                request.size < SERVER_MAX_WORDS_BYTES &&
                                server_receive(words, request.size);) {
        int status = 0;
        pid_t child = fork();
        if (child == 0)
            server_replay(request, words);
        if (child < 0 || write(server.socket, &child, sizeof child) < 0 ||
            waitpid(child, &status, 0) < 0 || write(server.socket, &status, sizeof status) < 0)
            break;
    }
    server_exit(EXIT_SUCCESS);
}
