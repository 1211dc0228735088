/*
 * The blocks that an input has allocated and not freed.
 *
 * Those of an input that was left, and those of a known leak, are written off: the check for leaks
 * passes over them. They are not freed, since the library may still point to them.
 *
 * That check takes as long as a thousand inputs. So where it has found that the library keeps what
 * it allocates, it is made ever more seldom.
 */
#include "runtime.h"

#include <stdlib.h>
#include <sys/mman.h>

#define MAX_BLOCKS ((size_t)1 << 20)
#define MAX_KEEPERS 1024
#define REST_GROWTH 4
/* What the sanitizer adds to a block. */
#define OVERHEAD(size) ((size) / 4 + 64)

typedef void MallocHook(const void *block, size_t size);
typedef void FreeHook(const void *block);

typedef struct {
    const char *start;
    size_t size;
    Place place;
    bool is_held; /* by another of these */
    bool is_written_off;
} Block;

__attribute__((weak)) bool is_allocated(const void *block) __asm__("__sanitizer_get_ownership");
__attribute__((weak)) size_t size_of(const void *block) __asm__("__sanitizer_get_allocated_size");
__attribute__((weak)) void ignore_block(const void *block) __asm__("__lsan_ignore_object");
__attribute__((weak)) int
real___lsan_do_recoverable_leak_check(void) __asm__("__real___lsan_do_recoverable_leak_check");
__attribute__((weak)) int real___sanitizer_install_malloc_and_free_hooks(
    MallocHook *, FreeHook *) __asm__("__real___sanitizer_install_malloc_and_free_hooks");

/* The engine runs an input twice before it looks for a leak, so there are two lists. */
static struct {
    Block *latest, *earlier; /* the check for leaks does not look into these */
    size_t count, earlier_count;
    size_t *pending;
    long balance; /* allocations less frees */
    bool has_overflowed;
    size_t written_off; /* bytes */
} heap;

/* A place whose blocks outlived an input and had not leaked. */
typedef struct {
    Place place;
    size_t rest, rested; /* in blocks, until the next check */
} Keeper;

static Keeper keepers[MAX_KEEPERS];
static bool has_keepers;
static _Thread_local bool is_noting;
static FreeHook *tell_engine_of_free;

static int by_address(const void *left, const void *right)
{
    const char *one = ((const Block *)left)->start, *other = ((const Block *)right)->start;
    return (one > other) - (one < other);
}

static int by_containment(const void *pointer, const void *item)
{
    const Block *block = item;
    const char *address = pointer;
    return address < block->start ? -1 : address >= block->start + block->size;
}

static void drop_freed(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < heap.count; i++) {
        const char *start = heap.latest[i].start;
        if (!heap.latest[i].is_written_off && is_allocated(start))
            heap.latest[kept++] = (Block){start, size_of(start)};
    }
    heap.count = kept;
}

static void on_malloc(const void *block, size_t size)
{
    if (!is_noting)
        return;
    if (heap.count == MAX_BLOCKS && !heap.has_overflowed) {
        drop_freed();
        heap.has_overflowed = heap.count > MAX_BLOCKS / 2;
    }
    if (heap.count < MAX_BLOCKS)
        heap.latest[heap.count++] = (Block){block, size};
    heap.balance++;
}

static void on_free(__attribute__((unused)) const void *block)
{
    heap.balance -= is_noting;
}

WRAPPER(int, __sanitizer_install_malloc_and_free_hooks, MallocHook *allocated, FreeHook *freed)
{
    if (sherpa_phase == PHASE_ENGINE)
        tell_engine_of_free = freed;
    return real___sanitizer_install_malloc_and_free_hooks &&
           real___sanitizer_install_malloc_and_free_hooks(allocated, freed);
}

bool sherpa_blocks_start(void)
{
    if (!is_allocated || !ignore_block || !tell_engine_of_free)
        return false;
    Block *lists = mmap(NULL, MAX_BLOCKS * (2 * sizeof(Block) + sizeof(size_t)),
                        PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (lists == MAP_FAILED)
        return false;
    heap.latest = lists;
    heap.earlier = lists + MAX_BLOCKS;
    heap.pending = (size_t *)(lists + 2 * MAX_BLOCKS);
    return real___sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

void sherpa_blocks_begin_input(void)
{
    Block *emptied = heap.earlier;
    heap.earlier = heap.latest;
    heap.earlier_count = heap.count;
    heap.latest = emptied;
    heap.count = 0;
    heap.balance = 0;
    heap.has_overflowed = false;
    is_noting = true;
}

static void write_off(Block *block)
{
    block->is_written_off = true;
    ignore_block(block->start);
    heap.written_off += block->size + OVERHEAD(block->size);
    /* It looks for a leak after an input that frees less than it allocates. */
    tell_engine_of_free(block->start);
}

static void write_off_all(Block *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!blocks[i].is_written_off && is_allocated(blocks[i].start))
            write_off(&blocks[i]);
    }
}

void sherpa_blocks_abandon(void)
{
    is_noting = false;
    write_off_all(heap.latest, heap.count);
    if (heap.has_overflowed)
        heap.written_off = SIZE_MAX / 2;
}

size_t sherpa_blocks_written_off(void)
{
    return heap.written_off;
}

/* The next block that this one points into, from the word at `*offset` on; or NULL. */
static Block *next_held(const Block *holder, size_t *offset)
{
    while (*offset + sizeof(void *) <= holder->size) {
        const void *pointer = *(const void *const *)(holder->start + *offset);
        *offset += sizeof(void *);
        Block *held = pointer
                          ? bsearch(pointer, heap.latest, heap.count, sizeof *held, by_containment)
                          : NULL;
        if (held && held != holder)
            return held;
    }
    return NULL;
}

static void write_off_with_held(Block *root)
{
    size_t count = 0;
    write_off(root);
    for (heap.pending[count++] = (size_t)(root - heap.latest); count > 0;) {
        const Block *holder = &heap.latest[heap.pending[--count]];
        size_t offset = 0;
        for (Block *held; (held = next_held(holder, &offset));) {
            if (held->is_written_off)
                continue;
            write_off(held);
            heap.pending[count++] = (size_t)(held - heap.latest);
        }
    }
}

/* Gives a place to each block that would be a direct leak, or in a cycle to all. */
static void place_roots(void)
{
    drop_freed();
    qsort(heap.latest, heap.count, sizeof(Block), by_address);
    size_t roots = heap.count;
    for (size_t i = 0; i < heap.count; i++) {
        size_t offset = 0;
        for (Block *held; (held = next_held(&heap.latest[i], &offset)); held->is_held = true)
            roots -= !held->is_held;
    }
    for (Block *block = heap.latest; block < heap.latest + heap.count; block++)
        block->place = roots && block->is_held ? 0 : sherpa_place_of_block(block->start);
}

static Keeper *keeper_at(Place place)
{
    Keeper *keeper = &keepers[place / CRASH_KINDS % MAX_KEEPERS];
    if (keeper->place != place)
        *keeper = (Keeper){place};
    return keeper;
}

static void note_keepers(void)
{
    has_keepers = true;
    for (const Block *block = heap.latest; block < heap.latest + heap.count; block++) {
        Keeper *keeper = block->place ? keeper_at(block->place) : NULL;
        if (keeper && keeper->rested >= keeper->rest)
            *keeper = (Keeper){block->place, REST_GROWTH * (keeper->rest + 1)};
    }
}

static bool needs_check(void)
{
    bool is_due = false;
    for (const Block *block = heap.latest; block < heap.latest + heap.count; block++) {
        Keeper *keeper = block->place ? keeper_at(block->place) : NULL;
        is_due |= keeper && keeper->rested++ >= keeper->rest;
    }
    return is_due;
}

void sherpa_blocks_end_input(void)
{
    is_noting = false;
    if (heap.balance <= 0 || heap.has_overflowed ||
        (!has_keepers && !sherpa_knows_kind(CRASH_LEAK)))
        return;
    for (bool again = true; again;) {
        again = false;
        place_roots();
        for (Block *block = heap.latest; block < heap.latest + heap.count; block++) {
            if (block->place && !block->is_written_off && sherpa_count_known(block->place)) {
                write_off_with_held(block);
                again = true;
            }
        }
    }
    for (long i = needs_check() ? 0 : heap.balance; i > 0; i--)
        tell_engine_of_free(NULL);
}

static int by_place(const void *left, const void *right)
{
    Place one = ((const Block *)left)->place, other = ((const Block *)right)->place;
    return (one > other) - (one < other);
}

/* The sanitizer's report begins with the place that has leaked most. */
static Place largest_leak(void)
{
    place_roots();
    qsort(heap.latest, heap.count, sizeof(Block), by_place);
    Place largest = 0;
    for (size_t i = 0, bytes = 0, most = 0; i < heap.count; i++) {
        const Block *block = &heap.latest[i];
        bytes = (i > 0 && block[-1].place == block->place ? bytes : 0) + block->size;
        if (block->place && bytes > most) {
            most = bytes;
            largest = block->place;
        }
    }
    return largest;
}

/* After any other result than 0, the engine saves the input and ends the process. */
WRAPPER(int, __lsan_do_recoverable_leak_check, void)
{
    int has_leaked =
        real___lsan_do_recoverable_leak_check && real___lsan_do_recoverable_leak_check();
    if (!heap.latest || sherpa_phase != PHASE_BETWEEN)
        return has_leaked;
    Place place = largest_leak();
    if (!has_leaked) {
        note_keepers();
        return 0;
    }
    if (!place || !sherpa_report_leak(place))
        return 1;
    write_off_all(heap.earlier, heap.earlier_count);
    write_off_all(heap.latest, heap.count);
    /* What is left is not of this input's allocating, and would be reported again and again. */
    return real___lsan_do_recoverable_leak_check();
}
