/*
 * Names the place of a crash by a number, which another process of the fuzzer gives it too.
 *
 * Like a crash's signature, it goes by the kind and by the library's three innermost frames, or
 * failing those the harness's. It is never coarser than the signature. The symbolizer is asked
 * once about each address.
 */
#include "runtime.h"

#include <string.h>
#include <unwind.h>

#define TOP_FRAMES 3
#define MAX_FRAMES 250
#define RECURRING_FRAMES 4
#define SITES (1 << 14)

typedef enum {
    OF_SYSTEM,
    OF_HARNESS,
    OF_LIBRARY,
    OWNERS
} Owner;

/* What is known of one address, which inlining may have made several frames. */
typedef struct {
    uintptr_t address;
    uint8_t count[OWNERS];
    bool lacks_line;
    bool checks_first; /* a function of the sanitizer's that has written nothing when it reports */
    uint32_t lines[OWNERS][TOP_FRAMES];
    uint32_t function[OWNERS]; /* the outermost */
} Site;

/* What has been seen of one stack, from the inside out. */
typedef struct {
    CrashKind kind;
    int depth;
    bool lacks_line;
    bool checks_first;
    int count[OWNERS];
    uint64_t lines[OWNERS];
    uint32_t outermost[OWNERS];
    int calls;
    uint32_t functions[MAX_FRAMES];
} Walk;

__attribute__((weak)) void symbolize(uintptr_t after, const char *format, char *text,
                                     size_t size) __asm__("__sanitizer_symbolize_pc");
__attribute__((weak)) size_t allocation_stack(const void *block, uintptr_t *trace, size_t size,
                                              int *thread) __asm__("__asan_get_alloc_stack");

static const char *harness_file; /* with the slash before it */
static const char *work_folder;
static size_t work_folder_length;

bool sherpa_places_start(const char *harness)
{
    const char *slash = *harness == '/' ? strchr(harness + 1, '/') : NULL;
    if (!slash || !symbolize)
        return false;
    harness_file = strrchr(harness, '/');
    work_folder = harness;
    work_folder_length = (size_t)(slash + 1 - harness);
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

static uint32_t hash_text(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = mix(hash, (uint8_t)*text);
    return (uint32_t)hash;
}

/* The sanitizer's strncmp would teach the engine the paths. */
static bool begins_with(const char *text, const char *start, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] != start[i])
            return false;
    }
    return true;
}

static Owner owner_of(const char *path)
{
    if (!begins_with(path, work_folder, work_folder_length))
        return OF_SYSTEM;
    for (const char *at = path; *at; at++) {
        if (begins_with(at, harness_file, strlen(harness_file) + 1))
            return OF_HARNESS;
        if (begins_with(at, "/usr/include/", strlen("/usr/include/")))
            return OF_SYSTEM;
    }
    return OF_LIBRARY;
}

static bool checks_before_writing(const char *function)
{
    static const char *const parts[] = {"mem", "cpy", "cat", "zero", "printf", "_store"};
    for (const char *at = function; *at; at++) {
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
            if (begins_with(at, parts[i], strlen(parts[i])))
                return true;
        }
    }
    return false;
}

static void describe_site(Site *site)
{
    static char text[1 << 16];
    symbolize(site->address, "%l:%c %o\t%s\t%f", text, sizeof text);
    for (char *frame = text, *next = NULL; *frame; frame = next) {
        next = frame + strlen(frame) + 1;
        char *path = strchr(frame, '\t');
        char *function = path ? strchr(path + 1, '\t') : NULL;
        if (!function)
            return;
        *path++ = *function++ = '\0';
        Owner owner = owner_of(path);
        /* An offset changes with every build, so it counts only where there is no source. */
        if (owner != OF_SYSTEM)
            *strchr(frame, ' ') = '\0';
        site->lacks_line |= owner == OF_LIBRARY && !site->count[owner] && *frame == '0';
        site->checks_first |= owner == OF_SYSTEM && checks_before_writing(function);
        site->function[owner] = (uint32_t)mix(hash_text(path), hash_text(function));
        if (site->count[owner] < TOP_FRAMES)
            site->lines[owner][site->count[owner]++] =
                (uint32_t)mix(site->function[owner], hash_text(frame));
    }
}

/* `address` is just past the instruction, as one to return to is. */
static const Site *site_at(uintptr_t address)
{
    static Site sites[SITES];
    Site *site = &sites[mix(0, address) % SITES];
    if (site->address != address) {
        *site = (Site){address};
        describe_site(site);
    }
    return site;
}

/* Returns whether further frames matter. */
static bool take_frame(Walk *walk, uintptr_t address)
{
    const Site *site = site_at(address);
    if (!walk->count[OF_LIBRARY] && !walk->count[OF_HARNESS])
        walk->checks_first |= site->checks_first;
    walk->lacks_line |= site->lacks_line && !walk->count[OF_LIBRARY];
    for (Owner owner = 0; owner < OWNERS; owner++) {
        for (int i = 0; i < site->count[owner] && walk->count[owner] < TOP_FRAMES; i++) {
            walk->lines[owner] = mix(walk->lines[owner], site->lines[owner][i]);
            walk->count[owner]++;
        }
        if (site->count[owner])
            walk->outermost[owner] = site->function[owner];
    }
    if (site->count[OF_LIBRARY])
        walk->functions[walk->calls++] = site->function[OF_LIBRARY];
    bool needs_all = walk->kind == CRASH_HANG || walk->kind == CRASH_RECURSION;
    return ++walk->depth < MAX_FRAMES && (needs_all || walk->count[OF_LIBRARY] < TOP_FRAMES);
}

/* A recursion overflows the stack at any of its frames, so they count as a set. */
static uint64_t cycle_of(const Walk *walk)
{
    uint64_t cycle = 0;
    for (int i = 0; i < walk->calls; i++) {
        int earlier = 0;
        for (int other = 0; other < i; other++)
            earlier += walk->functions[other] == walk->functions[i];
        cycle += earlier == RECURRING_FRAMES - 1 ? mix(0, walk->functions[i]) : 0;
    }
    return cycle;
}

static Place place_of(const Walk *walk, uint64_t detail)
{
    Owner owner = walk->count[OF_LIBRARY]   ? OF_LIBRARY
                  : walk->count[OF_HARNESS] ? OF_HARNESS
                                            : OF_SYSTEM;
    uint64_t cycle = walk->kind == CRASH_RECURSION ? cycle_of(walk) : 0;
    /* The clock interrupts a hang anywhere. Only the call that entered the library stays put. */
    uint64_t frames = walk->kind == CRASH_HANG ? walk->outermost[owner]
                      : cycle                  ? cycle
                                               : walk->lines[owner];
    /* The sanitizer sees that read() or scanf() overruns a block when they have done so. */
    if (walk->kind == CRASH_WRITE && !walk->checks_first)
        return 0;
    /* Several statements may share an instruction that has no line, and the system's frames say
     * nothing of a crash's cause. Only a report tells such crashes apart. */
    if ((walk->kind <= CRASH_WRITE && walk->lacks_line) ||
        (owner == OF_SYSTEM && walk->kind != CRASH_LEAK))
        return 0;
    return mix(mix(1, frames), detail) * CRASH_KINDS + walk->kind;
}

static uintptr_t address_of(struct _Unwind_Context *context, int *is_interrupted)
{
    uintptr_t address = _Unwind_GetIPInfo(context, is_interrupted);
    return address + (*is_interrupted != 0);
}

static _Unwind_Reason_Code on_frame(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    int is_interrupted = 0;
    uintptr_t address = address_of(context, &is_interrupted);
    /* The system's code may hold a lock, so a hang is left only from outside it. */
    if (is_interrupted && walk->kind == CRASH_HANG && !site_at(address)->count[OF_LIBRARY] &&
        !site_at(address)->count[OF_HARNESS])
        return _URC_END_OF_STACK;
    bool is_last = _Unwind_GetRegionStart(context) == (uintptr_t)sherpa_run;
    return !is_last && take_frame(walk, address) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

Place sherpa_place_here(CrashKind kind, uint64_t detail)
{
    Walk walk = {kind};
    _Unwind_Backtrace(on_frame, &walk);
    return place_of(&walk, detail);
}

Place sherpa_place_in_library(void)
{
    Walk walk = {CRASH_ALLOCATION};
    _Unwind_Backtrace(on_frame, &walk);
    return walk.count[OF_LIBRARY] ? place_of(&walk, 0) : 0;
}

Place sherpa_place_of_block(const void *block)
{
    uintptr_t trace[MAX_FRAMES];
    int thread = 0;
    size_t count = allocation_stack ? allocation_stack(block, trace, MAX_FRAMES, &thread) : 0;
    Walk walk = {CRASH_LEAK};
    for (size_t i = 0; i < count && take_frame(&walk, trace[i] + 1);)
        i++;
    return count ? place_of(&walk, 0) : 0;
}
