/*
 * Goes on fuzzing after a crash, if HARNESS_SURVIVES has the path of the harness's source.
 *
 * At a new place a copy of the process goes on into the crash, and so prints the report and saves
 * the input as it would have anyway. The process itself leaves the input by a long jump, and at a
 * known place that is all it does. The engine loses nothing, and is told not to keep the input.
 *
 * A jump may leave the library with a lock taken or a list half changed. So the first input that is
 * left at a place runs again at once. If it does not get as far, the process ends, and
 * the next ones leave no input there. Whoever reads a later report must still confirm it.
 *
 * HARNESS_PLACES lists the known places, with a "!" before each that ends the process. The lines
 * that begin with MARK say what happens; services/runner/run/survived.c reads them.
 */
#include "runtime.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK "\n==harness== "
#define MAX_PLACES 4096
#define TICKS_BETWEEN_TALLIES (TICKS_A_SEC / 4)
/* An input may be merely slow. The more often a hang is met, the sooner it counts as met again. */
#define FIRST_PATIENCE_TICKS (TICKS_A_SEC / 4)
/* With this many crashes before any input has run to its end, none will. */
#define HOPELESS_CRASHES 2000
#define DEFAULT_MEMORY_MB 2048
#define WRITTEN_OFF_SHARE 4

typedef struct {
    Place place;
    bool ends_process;
    bool is_proven; /* to leave the library as it was */
    unsigned long untold_hits;
} Known;

extern uint8_t edge_counters[] __asm__("__start___sancov_cntrs") __attribute__((weak));
extern uint8_t edge_counters_end[] __asm__("__stop___sancov_cntrs") __attribute__((weak));

static Known known[2 * MAX_PLACES];

static struct {
    long timeout_sec, memory_mb, allocation_mb;
} limits = {0, DEFAULT_MEMORY_MB};

static struct {
    bool is_on;
    bool is_copy;
    sigset_t mask;
    sigjmp_buf landing;
    void *stumble[5]; /* where a fault goes that comes of looking at a smashed stack */
    volatile bool is_looking;
    Known *volatile left_at, *volatile proving;
    int places;
    unsigned kinds; /* a bit for each that is known */
    bool has_news;
    unsigned long runs, crashes;
    volatile unsigned long ticks, input_ticks;
    unsigned long tally_due, patience_ticks;
    double slow_since;
} survival = {.patience_ticks = FIRST_PATIENCE_TICKS};

/* Whether this thread runs an input that may be left. */
static _Thread_local volatile bool is_armed;

static Known *slot_of(Place place)
{
    size_t at = place / CRASH_KINDS % (2 * MAX_PLACES);
    while (known[at].place && known[at].place != place)
        at = (at + 1) % (2 * MAX_PLACES);
    return &known[at];
}

static Known *learn(Place place, bool ends_process)
{
    Known *slot = slot_of(place);
    survival.places += !slot->place;
    survival.kinds |= ends_process ? 0 : 1U << place % CRASH_KINDS;
    *slot = (Known){place, ends_process};
    return slot;
}

bool sherpa_knows_kind(CrashKind kind)
{
    return survival.kinds >> kind & 1;
}

bool sherpa_count_known(Place place)
{
    Known *slot = slot_of(place);
    if (!slot->place || slot->ends_process)
        return false;
    slot->untold_hits++;
    return survival.has_news = true;
}

/* The library may have crashed with a stream's lock taken. */
static void tell(const char *format, unsigned long long first, unsigned long long second)
{
    char line[100];
    (void)!write(sherpa_report_descriptor, line,
                 (size_t)snprintf(line, sizeof line, format, first, second));
}

static unsigned long long cpu_microseconds(int whose)
{
    struct rusage usage = {0};
    getrusage(whose, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000ULL + usage.ru_utime.tv_usec +
           usage.ru_stime.tv_usec;
}

void sherpa_survival_tally(void)
{
    survival.tally_due = survival.ticks + TICKS_BETWEEN_TALLIES;
    if (!survival.has_news || survival.is_copy)
        return;
    for (Known *slot = known; slot < known + 2 * MAX_PLACES; slot++) {
        if (slot->untold_hits)
            tell(MARK "met %llx %llu\n", slot->place, slot->untold_hits);
        slot->untold_hits = 0;
    }
    tell(MARK "ran %llu inputs in %llu us\n", survival.runs,
         cpu_microseconds(RUSAGE_SELF) + cpu_microseconds(RUSAGE_CHILDREN));
}

static _Noreturn void make_way(const char *why, Place place)
{
    sherpa_survival_tally();
    tell(why, place, 0);
    sherpa_end_process(EXIT_SUCCESS);
}

static _Noreturn void fail_proof(void)
{
    make_way(MARK "restart, and stop at %llx\n", survival.proving->place);
}

void sherpa_survival_on_end(void)
{
    if (survival.proving)
        fail_proof();
    sherpa_survival_tally();
}

/* Returns the place's row once it is reported. NULL in the copy, and if nothing was reported. */
static Known *report_in_copy(Place place)
{
    if (survival.places >= MAX_PLACES)
        return NULL;
    sherpa_history_save_for(place);
    pid_t copy = sherpa_copy_process();
    survival.is_copy = copy == 0;
    int status = 0;
    while (copy > 0 && waitpid(copy, &status, __WALL) < 0 && errno == EINTR)
        continue;
    /* The sanitizer's options may allow what has happened. */
    Known *slot = learn(place, status == 0);
    if (slot->ends_process)
        return NULL;
    tell(MARK "reported %llx\n", place, 0);
    survival.has_news = true;
    sherpa_survival_tally();
    return slot;
}

bool sherpa_report_leak(Place place)
{
    return !slot_of(place)->place && sherpa_is_alone() && report_in_copy(place);
}

bool sherpa_may_survive(void)
{
    return is_armed;
}

void sherpa_survival_on_fault(void)
{
    if (survival.is_looking)
        __builtin_longjmp(survival.stumble, 1);
}

/* 0 if the input cannot be left here. */
static Place look(CrashKind kind, uint64_t detail)
{
    volatile Place place = 0;
    if (!sherpa_is_alone() ||
        (survival.crashes >= HOPELESS_CRASHES && survival.crashes + 1 >= survival.runs))
        return 0;
    survival.is_looking = true;
    if (!__builtin_setjmp(survival.stumble))
        place = sherpa_place_here(kind, detail);
    survival.is_looking = false;
    return place;
}

/* Returns in the copy, and where the crash has to end the process. */
static void leave_at(Place place)
{
    Known *slot = slot_of(place);
    if (slot->place && !survival.proving && !sherpa_count_known(place))
        return;
    survival.left_at = slot->place || survival.proving ? slot : report_in_copy(place);
    if (survival.left_at)
        siglongjmp(survival.landing, 1);
}

void sherpa_survive(CrashKind kind, uint64_t detail)
{
    if (!is_armed)
        return;
    int kept = errno;
    is_armed = false;
    sherpa_phase = PHASE_BETWEEN;
    Place place = look(kind, detail);
    if (place)
        leave_at(place);
    sherpa_phase = PHASE_INPUT;
    errno = kept;
}

bool sherpa_survival_is_busy(void)
{
    return survival.is_on && sherpa_phase == PHASE_BETWEEN && sherpa_is_fuzzer();
}

bool sherpa_survival_on_tick(void)
{
    survival.ticks++;
    if (!is_armed)
        return false;
    if (survival.input_ticks++ == 0)
        survival.slow_since = sherpa_seconds_now();
    bool is_overdue = limits.timeout_sec > 0 &&
                      sherpa_seconds_now() - survival.slow_since >= (double)limits.timeout_sec;
    if (!is_overdue &&
        (!sherpa_knows_kind(CRASH_HANG) || survival.input_ticks <= survival.patience_ticks + 1))
        return false;
    is_armed = false;
    sherpa_phase = PHASE_BETWEEN;
    Place place = look(CRASH_HANG, 0);
    const Known *slot = slot_of(place);
    bool is_hang = place && (is_overdue || (slot->place && !slot->ends_process));
    if (is_hang) {
        survival.patience_ticks = survival.patience_ticks * 3 / 4;
        leave_at(place);
    }
    sherpa_phase = PHASE_INPUT;
    is_armed = !is_hang;
    return is_hang;
}

/* Returns where the input was left, or NULL if it ran to its end. */
static Known *attempt(const uint8_t *data, size_t size, int *result)
{
    survival.input_ticks = 0;
    sherpa_blocks_begin_input();
    if (sigsetjmp(survival.landing, false)) {
        sherpa_signals_after_jump(&survival.mask);
        sherpa_blocks_abandon();
        sherpa_end_input();
        return survival.left_at;
    }
    is_armed = true;
    *result = sherpa_run(data, size);
    if (survival.is_copy)
        sherpa_end_process(EXIT_SUCCESS);
    if (survival.input_ticks > survival.patience_ticks + 1)
        survival.patience_ticks = survival.input_ticks;
    sherpa_blocks_end_input();
    return NULL;
}

bool sherpa_survival_arm(bool may_leave)
{
    bool was_armed = is_armed;
    is_armed = may_leave;
    return was_armed;
}

/* Sets the counters of the edges to 0, and returns what they were. */
static uint8_t *take_edges(size_t count)
{
    static uint8_t *taken;
    if (!taken)
        taken = mmap(NULL, count + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (taken == MAP_FAILED)
        fail_proof();
    for (size_t i = 0; i < count; i++) {
        taken[i] = edge_counters[i];
        edge_counters[i] = 0;
    }
    return taken;
}

static void prove(Known *slot, const uint8_t *data, size_t size)
{
    int result = 0;
    tell(MARK "jumped at %llx\n", slot->place, 0);
    survival.proving = slot;
    /* The engine's clock has run on through the report. */
    sherpa_signals_note_progress();
    size_t count = (size_t)(edge_counters_end - edge_counters);
    const uint8_t *before = take_edges(count);
    /* Whether an access far out of bounds is seen depends on what happens to lie there. */
    bool has_strayed = attempt(data, size, &result) != slot;
    for (size_t i = 0; has_strayed && i < count; i++) {
        if (before[i] && !edge_counters[i])
            fail_proof();
    }
    survival.proving = NULL;
    slot->is_proven = true;
}

int sherpa_survival_run(const uint8_t *data, size_t size)
{
    if (!survival.is_on)
        return sherpa_run(data, size);
    int result = -1;
    survival.runs++;
    Known *slot = attempt(data, size, &result);
    if (slot) {
        survival.crashes++;
        sherpa_history_drop_last();
        if (!slot->is_proven)
            prove(slot, data, size);
    }
    if (survival.ticks >= survival.tally_due)
        sherpa_survival_tally();
    size_t room_mb = limits.memory_mb > 0 ? (size_t)limits.memory_mb : DEFAULT_MEMORY_MB;
    if (sherpa_blocks_written_off() > (room_mb << 20) / WRITTEN_OFF_SHARE)
        make_way(MARK "restart\n", 0);
    return result;
}

void sherpa_survival_read_flags(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        (void)sscanf(argv[i], "-timeout=%ld", &limits.timeout_sec);
        (void)sscanf(argv[i], "-rss_limit_mb=%ld", &limits.memory_mb);
        (void)sscanf(argv[i], "-malloc_limit_mb=%ld", &limits.allocation_mb);
    }
}

void sherpa_survival_start(void)
{
    const char *harness = getenv("HARNESS_SURVIVES");
    survival.is_on = harness && sherpa_places_start(harness) && sherpa_blocks_start();
    if (!survival.is_on)
        return;
    for (char *at = getenv("HARNESS_PLACES"); at && *at && survival.places < MAX_PLACES;) {
        bool ends_process = *at == '!';
        Place place = strtoull(at + ends_process, &at, 16);
        if (place)
            learn(place, ends_process);
        at += *at != '\0';
    }
    sherpa_faults_start((size_t)(limits.allocation_mb ? limits.allocation_mb : limits.memory_mb)
                        << 20);
    sherpa_signals_watch(&survival.mask);
}
