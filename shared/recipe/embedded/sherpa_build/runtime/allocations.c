/*
 * Makes one allocation fail, in the replay of an input that ends in a line such as
 *
 *     #fail-allocation malloc 24 2
 *
 * for the second request for 24 bytes. The harness gets the input without that line. Counting only
 * requests of one size lets the rest of the input shrink, and suits every build of the library.
 *
 * With the harness's path in HARNESS_SURVEY, a replay lists the allocations that are worth failing.
 */
#include "runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAILURE_MARK "\n#fail-allocation "
#define MAX_FAILURE_BYTES 80
/* Of one input, and of the places and sizes that it has. */
#define MAX_SURVEYED 4000
#define TALLIES (4 * MAX_SURVEYED)
/* A later round of a loop has more to undo than the first. */
#define ROUNDS 3
#define LISTED_BITS (1 << 22)

typedef enum {
    BY_MALLOC,
    BY_STRDUP,
    BY_NEW,
    BY_NOTHROW,
    ALLOCATORS
} Allocator;

typedef struct {
    uint64_t key;
    unsigned input, count;
} Tally;

__attribute__((weak)) void print_stack(void) __asm__("__sanitizer_print_stack_trace");
__attribute__((weak)) _Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

static const char *const allocators[] = {"malloc", "strdup", "new", "nothrow"};

static _Thread_local bool is_counting;
static struct {
    bool is_survey;
    Allocator allocator;
    size_t size, countdown;
    unsigned inputs, surveyed, magnitude;
} failure;

/* How often this input has had the key, with this time. */
static unsigned count_up(uint64_t key)
{
    static Tally tallies[TALLIES];
    size_t at = key * 0x9E3779B97F4A7C15U % TALLIES;
    while (tallies[at].input == failure.inputs && tallies[at].key != key)
        at = (at + 1) % TALLIES;
    if (tallies[at].input != failure.inputs)
        tallies[at] = (Tally){key, failure.inputs};
    return ++tallies[at].count;
}

/* Each place is listed for its first rounds, in one input of each order of magnitude. */
static void survey(Allocator allocator, size_t size)
{
    static uint8_t listed[LISTED_BITS / 8];
    unsigned nth = count_up(size * ALLOCATORS + allocator);
    Place place = sherpa_place_in_library();
    unsigned round = place ? count_up(place) : 0;
    size_t bit = (place / CRASH_KINDS * 64 + failure.magnitude * ROUNDS + round) % LISTED_BITS;
    if (!place || round > ROUNDS || listed[bit / 8] >> bit % 8 & 1)
        return;
    listed[bit / 8] |= 1 << bit % 8;
    dprintf(sherpa_report_descriptor, "\n==harness== allocates at %llx: %s %zu %u\n",
            (unsigned long long)place, allocators[allocator], size, nth);
}

static bool is_chosen(Allocator allocator, size_t size)
{
    if (sherpa_phase != PHASE_INPUT || size == 0)
        return false;
    is_counting = false;
    if (failure.is_survey) {
        survey(allocator, size);
        is_counting = ++failure.surveyed < MAX_SURVEYED;
        return false;
    }
    is_counting = allocator != failure.allocator || size != failure.size || --failure.countdown;
    if (is_counting)
        return false;
    dprintf(sherpa_report_descriptor, "\n==harness== this allocation fails:\n");
    if (print_stack)
        print_stack();
    errno = ENOMEM;
    return true;
}

#define FAILS(allocator, size) (is_counting && is_chosen(allocator, size))

TAIL_WRAPPER(void *, malloc, if (FAILS(BY_MALLOC, a)) return NULL)
TAIL_WRAPPER(void *, calloc, if (FAILS(BY_MALLOC, a *b)) return NULL)
TAIL_WRAPPER(void *, realloc, if (FAILS(BY_MALLOC, b)) return NULL)
TAIL_WRAPPER(char *, strdup, if (a && FAILS(BY_STRDUP, strlen((char *)a) + 1)) return NULL)
TAIL_WRAPPER(void *, _Znwm, if (FAILS(BY_NEW, a)) throw_bad_alloc())
TAIL_WRAPPER(void *, _Znam, if (FAILS(BY_NEW, a)) throw_bad_alloc())
TAIL_WRAPPER(void *, _ZnwmRKSt9nothrow_t, if (FAILS(BY_NOTHROW, a)) return NULL)
TAIL_WRAPPER(void *, _ZnamRKSt9nothrow_t, if (FAILS(BY_NOTHROW, a)) return NULL)

/* Takes the last line off `*size`, if it names an allocation. */
static bool read_failure(const uint8_t *data, size_t *size)
{
    char line[MAX_FAILURE_BYTES + 1] = "", name[8] = "", end = 0;
    size_t length = 1;
    while (length < *size && length < MAX_FAILURE_BYTES - 1 && data[*size - length - 1] != '\n')
        length++;
    if (++length > *size)
        return false;
    memcpy(line, data + *size - length, length);
    if (strncmp(line, FAILURE_MARK, strlen(FAILURE_MARK)) != 0 ||
        sscanf(line + strlen(FAILURE_MARK), "%7s %zu %zu%c", name, &failure.size,
               &failure.countdown, &end) != 4)
        return false;
    for (failure.allocator = 0; failure.allocator < ALLOCATORS; failure.allocator++) {
        if (strcmp(name, allocators[failure.allocator]) == 0) {
            *size -= length;
            return true;
        }
    }
    return false;
}

bool sherpa_replay_failure(const uint8_t *data, size_t size)
{
    const char *harness = getenv("HARNESS_SURVEY");
    failure.is_survey = harness && sherpa_places_start(harness);
    if (!failure.is_survey && !read_failure(data, &size))
        return false;
    failure.inputs++;
    failure.surveyed = 0;
    failure.magnitude = (unsigned)(64 - __builtin_clzll(size | 1)) / 2;
    is_counting = true;
    sherpa_replay_entry(data, size);
    is_counting = false;
    return true;
}
