/* Keeps the engine's descriptors open and its files readable, and closes leaked descriptors. */
#include "runtime.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The engine's own are below this. */
#define LOW_DESCRIPTORS 64
/*
 * Once the second is in use, those from the first on count as leaked: what a library keeps on
 * purpose, it opens early. Both are well below the 1,024 that select() can take.
 */
#define FIRST_LEAKED 128
#define TOO_MANY 512
#define INPUTS_BETWEEN_LOOKS 16

static uint64_t of_setup, reserved = 1 << STDERR_FILENO;
static bool of_symbolizer[TOO_MANY];

static bool is_open(int descriptor)
{
    return fcntl(descriptor, F_GETFD) >= 0;
}

static uint64_t open_now(void)
{
    uint64_t set = 0;
    for (int descriptor = STDERR_FILENO + 1; descriptor < LOW_DESCRIPTORS; descriptor++)
        set |= (uint64_t)is_open(descriptor) << descriptor;
    return set;
}

int sherpa_descriptors_copy_stderr(void)
{
    int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, LOW_DESCRIPTORS - 1);
    if (copy == LOW_DESCRIPTORS - 1)
        reserved |= (uint64_t)1 << copy;
    return copy < 0 ? STDERR_FILENO : copy;
}

void sherpa_descriptors_end_setup(void)
{
    of_setup = open_now();
}

void sherpa_descriptors_start(void)
{
    reserved |= open_now() & ~of_setup;
}

/* A child may set up its stderr as it likes, since its reports go to the copy. */
static bool is_reserved(int descriptor)
{
    return descriptor >= 0 && descriptor < LOW_DESCRIPTORS && reserved >> descriptor & 1 &&
           sherpa_phase != PHASE_ENGINE && (descriptor != STDERR_FILENO || sherpa_is_fuzzer());
}

WRAPPER(int, close, int descriptor)
{
    return is_reserved(descriptor) ? 0 : real_close(descriptor);
}

WRAPPER(int, close_range, unsigned first, unsigned last, int flags)
{
    for (; first < LOW_DESCRIPTORS && first <= last && !(flags & CLOSE_RANGE_CLOEXEC); first++)
        wrap_close((int)first);
    return first > last ? 0 : real_close_range(first, last, flags);
}

WRAPPER(void, closefrom, int first)
{
    for (; first < LOW_DESCRIPTORS; first++)
        wrap_close(first);
    real_closefrom(first);
}

WRAPPER(int, dup2, int from, int to)
{
    return is_reserved(to) && sherpa_is_fuzzer() ? to : real_dup2(from, to);
}

WRAPPER(int, dup3, int from, int to, int flags)
{
    return is_reserved(to) && sherpa_is_fuzzer() ? to : real_dup3(from, to, flags);
}

static bool is_reserved_stream(FILE *stream)
{
    return stream && is_reserved(fileno(stream));
}

WRAPPER(int, fclose, FILE *stream)
{
    return is_reserved_stream(stream) ? fflush(stream) : real_fclose(stream);
}

WRAPPER(FILE *, freopen, const char *path, const char *mode, FILE *stream)
{
    return is_reserved_stream(stream) ? stream : real_freopen(path, mode, stream);
}

WRAPPER(FILE *, freopen64, const char *path, const char *mode, FILE *stream)
{
    return is_reserved_stream(stream) ? stream : real_freopen64(path, mode, stream);
}

/* The engine has to read the inputs that it saves. */
WRAPPER(mode_t, umask, mode_t mask)
{
    return real_umask(mask & ~(mode_t)S_IRWXU);
}

/* Between inputs, it is the sanitizer that starts its symbolizer. */
WRAPPER(int, pipe, int *ends)
{
    int result = real_pipe(ends);
    for (int i = 0; i < 2 && result == 0 && sherpa_phase == PHASE_BETWEEN; i++) {
        if (ends[i] < TOO_MANY)
            of_symbolizer[ends[i]] = true;
    }
    return result;
}

void sherpa_descriptors_after_input(void)
{
    static unsigned inputs;
    static bool leaks;
    if ((!leaks && inputs++ % INPUTS_BETWEEN_LOOKS != 0) || !is_open(TOO_MANY))
        return;
    leaks = true;
    for (int descriptor = FIRST_LEAKED; descriptor < TOO_MANY; descriptor++) {
        if (!of_symbolizer[descriptor])
            real_close(descriptor);
    }
    for (int descriptor = TOO_MANY; real_close(descriptor) == 0;)
        descriptor++;
}
